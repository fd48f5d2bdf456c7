import { expect, test } from "vitest";
import { COSTLY_LINKS, eachLink, succeeded, until } from "../support/index.ts";

const BOX = "width: 120px; height: 60px; border: 1px solid; user-select: none";
const gap = `<div style="height: 1500px"></div>`;

/** `meanwhile` runs in a task of the page's own, once the drag is well under way. */
const board = (kind: string, { between = "", meanwhile = "" } = {}) => `
  <div id="card" style="${BOX}; cursor: grab" ${kind === "native" ? "draggable=true" : ""}>Card</div>${between}
  <div id="bin" style="${BOX}; margin: 200px 0 0 150px; cursor: pointer">Archive</div>
  <button onclick="hit('done')">Done</button>
  <script>
    let held = false, moves = 0;
    const moved = () => ++moves === 5 && setTimeout(() => { ${meanwhile} });
    if (card.draggable) {
      card.ondragstart = (event) => event.dataTransfer.setData("text/plain", "card");
      card.ondragend = () => hit("released");
      document.ondragover = moved;
      bin.ondragover = (event) => event.preventDefault();
      bin.ondrop = (event) => hit("dropped", event.dataTransfer.getData("text/plain"));
    } else {
      card.onmousedown = () => (held = true);
      document.onmousemove = () => held && moved();
      bin.onmouseup = () => held && hit("dropped", "card");
      document.onmouseup = () => { if (held) hit("released"); held = false; };
    }
  </script>`;

const DRAG = { action: "drag", target: "#card", to: "#bin" };
const KINDS = ["native", "pointer"];

eachLink(
  (rig) => {
    test.for(KINDS)("a %s drag reaches a far destination, and is not taken for the person's", async (kind) => {
      const agent = await rig.open(board(kind, { between: gap }));
      succeeded(await agent.act(DRAG));
      expect(await rig.site.waitFor("dropped")).toBe("card");
      succeeded(await agent.click("button"));
      expect((await agent.sync()).data.activity ?? []).toEqual([]);
    });

    test.for(KINDS)("a %s drag works in frames of both origins", async (kind) => {
      const urls = [rig.site.page(board(kind)), rig.site.crossOriginPage(board(kind))];
      const agent = await rig.open(
        urls.map((url) => `<iframe src="${url}" height="400" style="border: 20px solid"></iframe>`).join(""),
      );
      await until(async () => (await agent.read()).match(/Archive/g)?.length === 2);
      const [cards, bins] = [agent.refs("clickable", "Card"), agent.refs("clickable", "Archive")];
      for (const index of [0, 1]) {
        succeeded(await agent.act({ ...DRAG, target: cards[index], to: bins[index] }));
        await rig.site.waitFor("dropped", index + 1);
      }
    });

    test.for(KINDS)("a %s drag lets go without a drop if the destination changes on the way", async (kind) => {
      const agent = await rig.open(board(kind, { meanwhile: `bin.textContent = "Delete for good"` }));
      expect((await agent.act(DRAG)).error?.code).toBe("TARGET_CHANGED");
      await rig.site.waitFor("released");
      expect((await agent.sync()).data.activity ?? []).toEqual([]);
      succeeded(await agent.click("button"));
      await rig.site.waitFor("done");
      expect(rig.site.hits("dropped")).toEqual([]);
    });
  },
  { links: COSTLY_LINKS },
);

eachLink(
  (rig) => {
    test("a condition that fails just after the press ends the drag", async () => {
      const agent = await rig.open(`<p id="stock">In stock</p><p id="item" style="user-select: none"
          onpointerdown="setTimeout(() => stock.textContent = 'Sold out')">Item</p>
        <p id="cart" style="margin-top: 200px" onpointerup="hit('dropped')">Cart</p>`);
      const inStock = { target: "#stock", field: "text", equals: "In stock" };
      const { error } = await agent.act({ action: "drag", target: "#item", to: "#cart", expect: [inStock] });
      expect(error?.code).toBe("PRECONDITION_FAILED");
      expect(rig.site.hits("dropped")).toEqual([]);
    });

    test("a drag stops when the person steps in", async () => {
      // The page holds still at the fifth move until the person's key is on its way.
      const gate = rig.site.route("/gate", async () => {
        await tab.withCdp(
          async (cdp) =>
            void cdp.send("Input.dispatchKeyEvent", { type: "keyDown", key: "x", code: "KeyX" }).catch(() => {}),
        );
        return "";
      });
      const meanwhile = `const request = new XMLHttpRequest(); request.open("GET", "${gate}", false); request.send()`;
      const agent = await rig.open(board("pointer", { meanwhile }));
      const tab = await rig.tabOf(agent);
      expect((await agent.act(DRAG)).error?.code).toBe("USER_ACTIVE");
      await rig.site.waitFor("released");
      expect(rig.site.hits("dropped")).toEqual([]);
    });
  },
  { links: ["cdp"] },
);
