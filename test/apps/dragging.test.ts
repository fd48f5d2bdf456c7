import { describe, expect, test } from "vitest";
import { type Agent, eachLink, succeeded, until, useRig } from "../support/index.ts";
import type { Fields } from "../support/json.ts";
import { widgetPage } from "../support/widgets.ts";

/** Drags on the ways in which lists are built. Each takes most of a second, which is why they are not part of `npm test`. */

const rig = useRig("extension");
const LONG = { timeout: 120_000 };

const drag = (agent: Agent, item: string, other: string, fields?: Fields) =>
  agent.act({ action: "drag", target: `"${item}"`, to: `"${other}"`, ...fields });

/** Each list reports its order on a drop. `rule` is what it does while `held` is dragged over `over`, and at the drop. */
const list = (rule: string, attributes = "") => `
  <style>li { height: 30px; width: 200px; user-select: none; list-style: none }</style>
  <ul id="list">${[..."ABCDE"].map((name) => `<li ${attributes}>${name}</li>`).join("")}</ul>
  <script>
    let held;
    const items = () => [...list.children];
    const isLow = (event, item) => event.y > item.getBoundingClientRect().top + 15;
    const report = () => { hit("order", list.textContent); held = undefined };
    ${rule}
  </script>`;

const SWAPS_ON_ENTRY = `list.onmousedown = (event) => (held = event.target);
  list.onmousemove = ({ target }) => {
    if (held && target.parentNode === list && target !== held)
      target[items().indexOf(held) < items().indexOf(target) ? "after" : "before"](held);
  };
  onmouseup = report;`;

const LISTS = {
  "swaps as the pointer enters an item": list(SWAPS_ON_ENTRY),
  "moves the item only at the drop, and draws itself anew": list(
    `list.ondragstart = (event) => (held = event.target);
    list.ondragover = (event) => event.preventDefault();
    list.ondrop = (event) => {
      event.target[isLow(event, event.target) ? "after" : "before"](held);
      list.innerHTML = list.innerHTML;
      report();
    };`,
    "draggable=true",
  ),
  "slides its items, and reorders them after the drop": list(`let from, to, y;
    list.onpointerdown = (event) => { held = event.target; from = to = items().indexOf(held); y = event.y };
    onpointermove = (event) => held && requestAnimationFrame(() => {
      to = from + Math.round((event.y - y) / 30);
      items().forEach((item, at) => {
        const shift = item === held ? event.y - y : at > from && at <= to ? -30 : at < from && at >= to ? 30 : 0;
        item.style.transform = shift ? "translateY(" + shift + "px)" : "";
      });
    });
    onpointerup = () => setTimeout(() => {
      if (to !== from) items()[to][to > from ? "after" : "before"](held);
      for (const item of items()) item.style.transform = "";
      report();
    }, 200);`),
};

const MOVES = [
  ["A", "D", "before", "BCADE"],
  ["E", "B", "after", "BECAD"],
  ["B", "E", "after", "EBCAD"],
  ["D", "E", "before", "DEBCA"],
  ["D", "B", undefined, "EBDCA"],
] as const;

test.for(Object.entries(LISTS))("puts an item on the asked side in a list that %s", LONG, async ([, html]) => {
  const agent = await rig.open(html);
  for (const [index, [item, other, side, order]] of MOVES.entries()) {
    const { data } = succeeded(await drag(agent, item, other, { side }));
    expect(await rig.site.waitFor("order", index + 1)).toBe(order);
    if (side) expect(data.item).toMatchObject({ position: order.indexOf(item) + 1, of: 5, [side]: other });
  }
});

test.for([
  ["sortable", "native"],
  ["sortable", "pointer"],
  ["jquery-ui", "list"],
  ["jquery-ui", "grid"],
  ["react-lists", "grid"],
  ["react-lists", "board"],
] as const)("random moves end in the right order: %s, %s", LONG, async ([app, key]) => {
  const agent = await rig.open(await widgetPage(rig.site, app));
  const orderNow = async (count: number): Promise<string[]> => {
    succeeded(await agent.click(`button "Save"`));
    return (await rig.site.waitFor("state", count))[key];
  };
  let seed = 99;
  const oneOf = <Each>(choices: Each[]) => {
    seed = (seed * 48_271) % 2_147_483_647;
    return choices[seed % choices.length]!;
  };

  let order = await orderNow(1);
  for (let move = 0; move < 5; move++) {
    const item = oneOf(order);
    const rest = order.filter((each) => each !== item);
    const [other, side] = [oneOf(rest), oneOf(["before", "after"])];
    succeeded(await drag(agent, item, other, { side }));
    order = rest.toSpliced(rest.indexOf(other) + (side === "after" ? 1 : 0), 0, item);
  }

  expect(await orderNow(2)).toEqual(order);
});

test("scrolls a long list to the destination", LONG, async () => {
  const more = `<style>ul { height: 150px; overflow: auto }</style>
    <script>for (const name of "FGHIJKLMNOPQRST") list.insertAdjacentHTML("beforeend", "<li>" + name)</script>`;
  const agent = await rig.open(list(SWAPS_ON_ENTRY) + more);
  succeeded(await drag(agent, "B", "R", { side: "before" }));
  expect(await rig.site.waitFor("order")).toBe("ACDEFGHIJKLMNOPQBRST");
});

test("a drop that opens a dialog is completed", LONG, async () => {
  const agent = await rig.open(`<p style="user-select: none">Card</p>
    <p style="margin-top: 200px" onmouseup="hit('dropped', confirm('Archive it?'))">Archive</p>`);
  expect(succeeded(await drag(agent, "Card", "Archive")).data.dialog.message).toBe("Archive it?");
  succeeded(await agent.act({ action: "dialog", accept: true }));
  expect(await rig.site.waitFor("dropped")).toBe(true);
});

test("a slider may change a price as it goes, and be dragged past its end", LONG, async () => {
  const agent = await rig.open(`<input type="range" aria-label="Seats" value="0" style="width: 200px"
    oninput="requestAnimationFrame(() => (price.textContent = '$' + this.value))" onchange="hit('seats', this.value)">
    <p>Total <b id="price">$0</b></p>`);
  succeeded(await agent.act({ action: "drag", target: `slider "Seats"`, x: 5, y: 8, path: [{ x: 3_000, y: 8 }] }));
  expect(await rig.site.waitFor("seats")).toBe("100");
});

test("a drag is one action under the strict policy", LONG, async () => {
  const agent = await rig.open(list(SWAPS_ON_ENTRY), { policy: "strict" });
  succeeded(await drag(agent, "A", "C", { observation_id: agent.observationId }));
  expect(await rig.site.waitFor("order")).toBe("BCADE");
  await agent.sync();
  const path = [{ x: 20, y: 50 }];
  succeeded(await agent.act({ action: "drag", target: `"B"`, path, observation_id: agent.observationId }));
  expect(await rig.site.waitFor("order", 2)).toBe("CBADE");
});

test("fails if the list puts the item on the other side", LONG, async () => {
  const agent = await rig.open(
    list(
      `list.ondragstart = (event) => (held = event.target);
      list.ondragover = (event) => event.preventDefault();
      list.ondrop = (event) => event.target.before(held);`,
      "draggable=true",
    ),
  );
  expect((await drag(agent, "A", "D", { side: "after" })).error?.details).toMatchObject({
    reason: "value_not_kept",
    effect_state: "committed",
    actual: { position: 3, before: "D" },
  });
});

describe("a stopped drag drops nothing", LONG, () => {
  const stillOpen = [{ target: "#state", field: "text", equals: "Open" }];
  const closing = `<p id="state">Open</p><script>let moves = 0;
    for (const type of ["mousemove", "dragover"]) addEventListener(type, (event) =>
      event.isTrusted && ++moves === 7 && setTimeout(() => (state.textContent = "Closed")), true)</script>`;

  test("in a list that has reordered itself on the way", async () => {
    const agent = await rig.open(list(SWAPS_ON_ENTRY) + closing);
    expect((await drag(agent, "A", "E", { expect: stillOpen })).error?.code).toBe("PRECONDITION_FAILED");
    expect(await rig.site.waitFor("order")).toBe("ABCDE");
  });

  test.for([
    ["jquery-ui", "Apple", "Elder", { list: ["Apple", "Banana", "Cherry", "Damson", "Elder"] }],
    ["sortable", "Apple", "Damson", { native: ["Apple", "Banana", "Cherry", "Damson"] }],
    ["sortable", "Ash", "Douglas", { pointer: ["Ash", "Beech", "Cedar", "Douglas"] }],
  ] as const)("in %s, from %s to %s", async ([app, item, other, state]) => {
    const page = await (await fetch(await widgetPage(rig.site, app))).text();
    const agent = await rig.open(page.slice(page.indexOf("<link")) + closing);
    expect((await drag(agent, item, other, { expect: stillOpen })).error?.code).toBe("PRECONDITION_FAILED");
    await agent.sync();
    succeeded(await agent.click(`button "Save"`));
    expect(await rig.site.waitFor("state")).toMatchObject(state);
  });

  test("on a banner that comes up over the destination", async () => {
    const agent = await rig.open(`<p id="card">Card</p><p id="bin" style="margin-top: 300px">Archive</p>
      <div id="banner" hidden style="position: fixed; inset: 250px 0 0" onmouseup="hit('dropped')">Drop here to publish</div>
      <script>let moves = 0; onmousedown = (event) => event.preventDefault();
        onmousemove = () => ++moves === 6 && setTimeout(() => (banner.hidden = false));
        onmouseup = () => hit("released")</script>`);
    expect((await drag(agent, "Card", "Archive")).error?.details.reason).toBe("covered");
    await rig.site.waitFor("released");
    expect(rig.site.hits("dropped")).toEqual([]);
  });
});

test("follows a destination that the page has shifted, and does not drop on what took its place", LONG, async () => {
  const agent = await rig.open(`<style>p { height: 60px; margin: 0; user-select: none }</style>
    <p>Card</p><div id="gap" style="height: 300px"></div>
    <div onmouseup="hit('dropped', event.target.textContent)"><p>Trash</p><p>Archive</p></div>
    <script>let moves = 0; onmousemove = () => ++moves === 6 && setTimeout(() => (gap.style.height = "360px"))</script>`);
  succeeded(await drag(agent, "Card", "Archive"));
  expect(await rig.site.waitFor("dropped")).toBe("Archive");
});

test("does not drop on a row that the page has put in the destination's place", LONG, async () => {
  const agent =
    await rig.open(`<style>li { height: 60px; user-select: none }</style><p style="margin-bottom: 300px">Card</p>
    <ul id="folders" onmouseup="hit('dropped', event.target.textContent)"><li>Archive</li><li>Drafts</li></ul>
    <script>let moves = 0;
      onmousemove = () => ++moves === 6 && setTimeout(() => folders.insertAdjacentHTML("afterbegin", "<li>Trash</li>"))</script>`);
  succeeded(await drag(agent, "Card", "Archive"));
  expect(await rig.site.waitFor("dropped")).toBe("Archive");
});

test("takes the only card of a column for the item, and leaves one that is in its place", LONG, async () => {
  const column = (name: string) => `<div class="column" style="width: 200px; height: 300px">
    <div class="card" style="border: 1px solid; padding: 10px; user-select: none"><b>${name}</b></div></div>`;
  const agent = await rig.open(`<div style="display: flex">${column("Plan")}${column("Build")}</div><script>let held;
    onmousedown = (event) => { held = event.target.closest(".card"); hit("pressed") };
    onmouseup = (event) => event.target.closest(".card").before(held)</script>`);

  const moved = succeeded(await drag(agent, "Plan", "Build", { side: "before" })).data;
  const again = succeeded(await drag(agent, "Plan", "Build", { side: "before" })).data;

  expect([moved.item, moved.unchanged, again.unchanged]).toEqual([
    { position: 1, of: 2, before: "Build" },
    undefined,
    true,
  ]);
  expect(rig.site.hits("pressed")).toHaveLength(1);
});

describe("across frames", LONG, () => {
  const card = `<p draggable="true" ondragstart="event.dataTransfer.setData('text/plain', 'card')">Card</p>`;
  const bin = `<p ondragover="event.preventDefault()" ondrop="hit('dropped', event.dataTransfer.getData('text/plain'))">Bin</p>`;
  const frame = (url: string) => `<iframe src="${url}" style="border: 20px solid; margin: 30px"></iframe>`;

  async function open(html: string) {
    const agent = await rig.open(html);
    await until(async () => (await agent.read()).match(/Card|Bin/g)?.length === 2);
    return agent;
  }

  test.for([
    ["into a frame", () => card + frame(rig.site.page(bin))],
    ["out of a frame", () => frame(rig.site.page(card)) + bin],
    ["between two frames", () => frame(rig.site.page(card)) + frame(rig.site.page(bin))],
  ] as const)("the browser's drag and drop goes %s", async ([, html]) => {
    const agent = await open(html());
    succeeded(await drag(agent, "Card", "Bin"));
    expect(await rig.site.waitFor("dropped")).toBe("card");
    expect((await agent.sync()).data.activity ?? []).toEqual([]);
  });

  test.for(["page", "crossOriginPage"] as const)("a path that leaves a %s ends there all the same", async (serve) => {
    const inner = rig.site[serve](`<p style="user-select: none" onpointerdown="this.setPointerCapture(event.pointerId)"
      onpointerup="hit('released', Math.round(event.offsetX))">Card</p>`);
    const agent = await open(`${frame(inner)}<p>Bin</p>`);
    succeeded(await agent.act({ action: "drag", target: `"Card"`, path: [{ x: 500, y: 5 }] }));
    expect(await rig.site.waitFor("released")).toBe(500);
  });

  test("the wheel reaches a map in a frame of another origin", async () => {
    const inner = rig.site.crossOriginPage(`<p onwheel="event.preventDefault(); hit('wheel', event.deltaY)">Card</p>`);
    const agent = await open(`${frame(inner)}<p>Bin</p>`);
    succeeded(await agent.act({ action: "scroll", target: `"Card"`, amount: 70 }));
    expect(await rig.site.waitFor("wheel")).toBe(70);
  });

  test.for(["page", "crossOriginPage"] as const)("the pointer goes into a %s", async (serve) => {
    const inner = rig.site[serve](`<p onmouseup="hit('dropped')">Bin</p>`);
    const agent = await open(`<p style="user-select: none">Card</p>${frame(inner)}`);
    succeeded(await drag(agent, "Card", "Bin"));
    await rig.site.waitFor("dropped");
  });
});

eachLink(
  (rig) => {
    /** The page holds still at the fifth move until the person has done something. */
    async function dragWhile(personDoes: () => Promise<void>) {
      const gate = rig.site.route("/gate", async () => {
        await personDoes();
        return "";
      });
      const agent = await rig.open(
        `${list(SWAPS_ON_ENTRY)}<p id="blank" style="height: 300px"></p><script>let moves = 0;
        addEventListener("mousemove", (event) => {
          // As jQuery UI does, this takes a move without the button for a release that it has missed.
          if (held && !event.buttons) report();
          if (!held || ++moves !== 5) return;
          const request = new XMLHttpRequest();
          request.open("GET", "${gate}", false);
          request.send();
        })</script>`,
        { show: true },
      );
      blank = await rig.person.pointAt(await rig.tabOf(agent), "#blank");
      return drag(agent, "A", "E");
    }
    let blank = { x: 0, y: 0 };

    test("the person's moves do not end a drag", LONG, async () => {
      succeeded(await dragWhile(() => rig.person.moveTo({ x: blank.x + 40, y: blank.y })));
      expect(await rig.site.waitFor("order")).toBe("BCDEA");
    });

    test("the person's click takes a drag back before the page sees it", LONG, async () => {
      expect((await dragWhile(() => rig.person.clickAt(blank))).error?.code).toBe("USER_ACTIVE");
      expect(await rig.site.waitFor("order")).toBe("ABCDE");
    });

    test("a button inside a link navigates its own tab, also behind the person's", LONG, async () => {
      const next = rig.site.page("<h1>Next</h1>");
      const agent = await rig.open(`<a href="${next}"><button>Continue</button></a>`);
      await rig.browser.openTab(rig.site.page("The person's own"));
      const { page, data } = succeeded(await agent.click(`button "Continue"`));
      expect([page?.url, data.popups]).toEqual([next, undefined]);
    });
  },
  { headed: true, links: ["extension"] },
);
