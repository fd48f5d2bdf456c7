import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { controlBecomes } from "../live/fixtures.ts";
import { hasDesktop, succeeded, until, useRig } from "../support/index.ts";
import { chooseFile, recordInShell } from "./demonstration.ts";
import { csvOf, Directory, layout, member, PARTS, put } from "./directory.ts";

const DONE = { role: "button", name: "Done" };
/** The browser ignores input to a dialog that has only just opened, and nothing says when that ends. */
const DIALOG_DEAF_MS = 1_200;
const STYLE =
  "<style>input, select, button, a, iframe, [contenteditable] { display: block; margin: 6px; font-size: 16px }</style>";

describe.runIf(hasDesktop && process.env.PILLION_EVERY_LINK)("the person's demonstration", { timeout: 120_000 }, () => {
  const rig = useRig("extension", { headed: true });

  test("with corrections, a select, a frame, a popup, dialogs, an upload and a download replays unedited", async () => {
    const { site, person, browser } = rig;
    const frame = site.crossOriginPage(
      `<label>Note <input id="note" oninput="parent.postMessage(value, '*')"></label>`,
    );
    const picker = site.page(
      `<label>Code <input id="code"></label> <button id="use" onclick="opener.pick(code.value); window.close()">Use it</button>`,
    );
    site.route("/receipt", ({ data }, response) => {
      response.setHeader("content-disposition", 'attachment; filename="receipt.txt"').end(`For ${data.name}`);
    });
    const url = site.page(`${STYLE}<h1>Order</h1>
      <label>Name <input id="customer"></label><label>New password <input id="pass" type="password" autocomplete="new-password"></label>
      <label>Size <select id="size"><option>Small<option>Medium<option>Large</select></label>
      <label><input id="gift" type="checkbox">Gift</label>
      <div id="story" contenteditable aria-label="Story" style="border: 1px solid">&nbsp;</div>
      <iframe src="${frame}" height="50"></iframe>
      <button id="find" onclick="window.open('${picker}')">Find a code</button>
      <input id="file" type="file" hidden><button id="attach" onclick="file.click()">Attach</button>
      <button id="send">Send</button><p id="result"></p>
      <script>
        const state = {};
        onmessage = ({ data }) => (state.note = data);
        window.pick = (code) => (state.code = code);
        document.getElementById("send").onclick = async () => {
          const desk = prompt("Which desk?");
          if (!confirm("Send for " + customer.value + "?")) return;
          const fields = { name: customer.value, pass: pass.value, size: size.value, gift: gift.checked, story: story.innerText.trim() };
          await hit("order", { ...fields, ...state, desk, file: await file.files[0].text() });
          result.innerHTML = "<b role=status>Order " + Date.now() + " is on its way</b><a id=receipt>Receipt</a>";
          receipt.href = "/receipt?name=" + customer.value;
        };
      </script>`);
    const { tab, done } = await recordInShell(rig, "order", url);

    await person.clickInto(tab, "#customer");
    await person.type("Adx");
    await person.key("BackSpace", "a", "Tab");
    await person.type("correct-horse-7");
    await person.key("Tab", "Down", "Down", "Up");
    await person.click(tab, "#gift");
    await person.clickInto(tab, "#story");
    await person.type("Once upon");
    await person.clickInto(tab, "iframe", "#note");
    await person.type("Fragile");
    await person.click(tab, "#find");
    const popup = await browser.tab(picker);
    await person.pointAt(popup, DONE);
    await person.clickInto(popup, "#code");
    await person.type("K-one");
    await person.click(popup, "#use");
    await chooseFile(rig, () => person.click(tab, "#attach"), put(rig, "first.txt", "one"));
    await until(() => tab.evaluate("file.files.length"));
    await tab.withCdp(async (cdp) => {
      await cdp.send("Page.enable");
      const prompt = cdp.next("Page.javascriptDialogOpening");
      await person.click(tab, "#send");
      await prompt;
      const confirmation = cdp.next("Page.javascriptDialogOpening");
      await pause(DIALOG_DEAF_MS);
      await person.type("North\n");
      await confirmation;
      await pause(DIALOG_DEAF_MS);
      await person.key("Return");
    });
    await person.click(tab, "#receipt");
    await until(() => site.received.some(({ path }) => path === "/receipt"));
    const { file, warnings } = await done();

    expect(file).not.toContain("correct-horse");
    expect(warnings.join()).toContain(`pillion secret set order-new_password --origin ${site.origin}`);
    await rig.pillion.cliWithInput("another-one-9", "secret", "set", "order-new_password", "--origin", site.origin);
    const row = {
      name: "Grace",
      size: "Large",
      story: "The end",
      note: "Heavy",
      code: "K-two",
      file: put(rig, "second.txt", "two"),
      which_desk: "South",
    };
    const run = await rig.cli(
      "flow",
      "run",
      "order",
      "--rows",
      put(rig, "rows.csv", csvOf([row, { ...row, name: "Hedy" }])),
    );
    expect(run.code, file + run.stdout + run.stderr).toBe(0);
    const second = {
      name: "Grace",
      pass: "another-one-9",
      size: "Large",
      gift: true,
      story: "The end",
      note: "Heavy",
      code: "K-two",
      desk: "South",
      file: "two",
    };
    expect(site.hits("order").slice(1)).toEqual([second, { ...second, name: "Hedy" }]);
    expect(readFileSync(join(rig.pillion.cwd, "receipt-Hedy.txt"), "utf8")).toBe("For Hedy");
  });

  test("with drags and double clicks replays unedited, and warns of the drag that it cannot hold", async () => {
    const { site, person } = rig;
    const url = site.page(`<style>div, li, canvas { width: 200px; padding: 6px; margin: 4px; border: 1px solid }
      .row { display: flex; border: 0; width: auto; padding: 0 } #token { position: relative; user-select: none }</style>
      <h1>Board</h1><p id="words">Some words to select</p>
      <div class="row"><div id="card" draggable="true"><b>Card</b> <button>Edit</button></div>
        <section id="bin" style="padding: 12px" ondragenter="return false" ondragover="return false" ondrop="hit('did', { what: 'binned' })">Bin</section></div>
      <div class="row"><div id="token">Token</div><section id="goal" style="padding: 12px 60px">Goal</section></div>
      <ul id="fruit"><li id="apple" draggable="true">Apple<li draggable="true">Banana<li id="cherry" draggable="true">Cherry</ul>
      <p id="title" ondblclick="hit('did', { what: 'renamed' })">Report</p>
      <p id="files"><button id="folder">Folder</button></p>
      <canvas id="pad" height="30" aria-label="Signature"></canvas>
      <script>
        const reached = new Set();
        for (const type of ["dragover", "pointermove"])
          addEventListener(type, ({ x, y, buttons }) => (buttons || type === "dragover") && document.elementsFromPoint(x, y).forEach((each) => reached.add(each)), true);
        addEventListener("pointerdown", () => reached.clear());
        token.onpointerdown = (down) => {
          onpointermove = ({ x, y }) => (token.style.translate = x - down.x + "px " + (y - down.y) + "px");
          onpointerup = ({ x, y }) => {
            onpointermove = onpointerup = null;
            token.style.translate = "";
            if (document.elementFromPoint(x, y) === goal) hit("did", { what: "scored" });
          };
        };
        let held;
        fruit.ondragstart = ({ target }) => (held = target);
        fruit.ondragover = ({ target }) => {
          if (target !== held && target !== fruit) target[held.compareDocumentPosition(target) & 4 ? "after" : "before"](held);
          return false;
        };
        fruit.ondragend = () => hit("did", { what: fruit.innerText.split("\\n").join() });
        files.ondblclick = () => hit("did", { what: "opened" });
      </script>`);
    const { tab, done } = await recordInShell(rig, "board", url);
    // A double click is one step even if its first click has the node drawn anew.
    await tab.evaluate("void (files.onclick = ({ detail }) => detail === 1 && (files.innerHTML += ''))");
    const did = () => site.hits("did").map(({ what }) => what);
    const drag = async (from: string, to: string) => {
      const end = await person.pointAt(tab, to);
      await person.drag(await person.pointAt(tab, from), end, { release: false });
      // The browser drops only where the page has answered a move.
      await until(async () => {
        await person.moveTo({ x: end.x + 1, y: end.y });
        await person.moveTo(end);
        return tab.evaluate(`reached.has(document.querySelector("${to}"))`);
      });
      await person.mouseUp();
    };
    const stroke = async (on: string, by: number) => {
      const { x, y } = await person.pointAt(tab, on);
      await person.drag({ x, y }, { x: x + by, y });
    };
    const job = [
      ["binned", () => drag("#card", "#bin")],
      ["scored", () => drag("#token", "#goal")],
      ["Banana,Cherry,Apple", () => drag("#apple", "#cherry")],
      ["opened", () => person.doubleClick(tab, "#folder")],
      ["renamed", () => person.doubleClick(tab, "#title")],
    ] as const;

    await stroke("#pad", 60);
    for (const [what, act] of job) {
      await act();
      await until(() => {
        expect(did()).toContain(what);
        return true;
      });
    }
    await stroke("#words", -400);
    const { file, flow, warnings } = await done();

    expect(flow.steps.filter(({ action }) => /drag|click/.test(action))).toMatchObject([
      { action: "drag", to: '"Bin"' },
      { action: "drag", to: '"Goal"' },
      { action: "drag", to: expect.stringContaining("Cherry"), side: "after" },
      { action: "click", target: 'button "Folder"', click_count: 2 },
      { action: "click", target: '"Report"', click_count: 2 },
    ]);
    expect(warnings.filter((each) => /left out/.test(each))).toEqual([expect.stringContaining("Signature")]);
    const run = await rig.cli("flow", "run", "board");
    expect(run.code, file + run.stdout + run.stderr).toBe(0);
    expect(did()).toEqual([...job, ...job].map(([what]) => what));
  });

  test("is not noted before Record, and Stop saves nothing", async () => {
    const agent = await rig.open(layout(PARTS), { show: true });
    const tab = await rig.tabOf(agent);
    await rig.person.clickInto(tab, "#name");
    await rig.person.type("Unrecorded\t");
    succeeded(await agent.call("browser_flow", { action: "record", name: "late", timeout_ms: 1_000 }));
    await controlBecomes(agent, "recording");
    await rig.person.clickInto(tab, "#email");
    await rig.person.type("noted");
    await rig.person.click(tab, DONE);
    expect((await agent.call("browser_flow", { action: "record", name: "late" })).data.example).toEqual({
      email: "noted",
    });

    const stopped = agent.call("browser_flow", { action: "record", name: "dropped" });
    await controlBecomes(agent, "recording");
    await rig.person.click(tab, "#add");
    // A search by role that a navigation cuts off is never answered.
    await until(() => tab.evaluate(`location.pathname === "/members" && document.readyState === "complete"`));
    await rig.person.click(tab, { role: "button", name: "Stop" });
    expect((await stopped).error.code).toBe("USER_ABORTED");
    expect((await rig.cli("flow", "show", "dropped")).code).toBe(1);
    await rig.person.click(tab, { role: "button", name: "Resume" });
    await controlBecomes(agent, "agent");
  });

  // This comes last, as its notification covers the badge for a while.
  test("begins with the popup's Record button in their own tab, and says that it is on", async () => {
    const { person, browser } = rig;
    const directory = new Directory(rig.site);
    const tab = await browser.openTab(rig.site.origin);
    const popup = await browser.popup();
    await until(() => popup.evaluate(`!document.querySelector("#record button").disabled`));
    await until(async () => {
      await person.key("Tab");
      return popup.evaluate(`document.activeElement.id === "name"`);
    });
    await person.type("new member\n");
    await until(async () => /Recording a flow/.test(await popup.evaluate("document.body.innerText")));
    expect(await (await browser.worker()).evaluate("chrome.action.getBadgeText({})")).toBe("REC");
    await person.key("Escape");

    await person.click(tab, { role: "link", name: "New member" });
    await person.clickInto(tab, "#name");
    await person.type("Ada\tada@example.test\n");
    await until(() => tab.evaluate("document.body.innerText.includes('Added')"));
    await person.click(tab, DONE);
    await until(async () => (await rig.cli("flow", "show", "new-member")).code === 0);

    const run = await rig.cli("flow", "run", "new-member", "--param", "name=Bob", "--param", "email=bob@example.test");
    expect(run.code, run.stderr).toBe(0);
    expect(directory.members).toEqual([member("Ada", "Reader"), member("Bob", "Reader")]);
    expect(await tab.evaluate("document.body.innerText")).toContain("Added Ada");
  });
});
