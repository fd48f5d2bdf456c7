import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { type Agent, succeeded, until } from "../support/index.ts";
import { eachPlace, expectWarning, navigate } from "./places.ts";

const OTHER = `<button id="other" onclick="hit('other')">Other</button>`;
const PROMPTLY = { timeout_ms: 5_000 };

eachPlace(({ rig, open, name }) => {
  /** The page still takes real input, and no window but the browser's has opened. */
  async function expectUsable(agent: Agent): Promise<void> {
    succeeded(await agent.click("#other", PROMPTLY));
    await rig.site.waitFor("other");
    expect(await rig.person.activeTitle()).toMatch(/Chrom/);
  }

  test("the print dialog is held back and named, also on load", async () => {
    const receipt = rig.site.page(`<body onload="print()"><h1>Receipt</h1>${OTHER}`);
    const agent = await open(
      `<button id="print" onclick="print(); hit('after')">Print</button><a href="${receipt}">Go</a>`,
    );
    expectWarning(await agent.click("#print", PROMPTLY), /print dialog.*pdf/);
    await rig.site.waitFor("after");
    expectWarning(await agent.click("a", PROMPTLY), /print dialog/);
    await expectUsable(agent);
  });

  test.runIf(name !== "adopted")("beforeunload handlers run once for each departure", async () => {
    const html = (link: string) =>
      `<script>onbeforeunload = () => void hit("asked")</script><a href="${link}">Away</a>${OTHER}`;
    const agent = await open(html(rig.site.page(html("/hit/end"))));
    succeeded(await agent.click("a"));
    await expectUsable(agent);
    succeeded(await agent.goto(rig.site.page(OTHER)));
    succeeded(await agent.click("#other"));
    await rig.site.waitFor("other", 2);
    expect(rig.site.hits("asked")).toHaveLength(2);
  });

  test("an app link is named, and the page stays usable", async () => {
    const agent = await open(`<a href="labapp://meeting/1">Open in app</a>
      <button id="script" onclick="location = 'labapp://meeting/2'">Join</button>${OTHER}`);
    for (const target of ["a", "#script"]) expectWarning(await agent.click(target, PROMPTLY), /another app.*labapp/);
    await expectUsable(agent);
  });

  test("an app link behind a redirect is named, and the tab can be left", async () => {
    const url = rig.site.route(
      "/app",
      (_request, response) => void response.writeHead(302, { location: "labapp://x" }).end(),
    );
    const agent = await open(`<a href="${url}">Join</a>${OTHER}`);
    expectWarning(await agent.click("a", PROMPTLY), /another app.*request_help.*labapp/);
    // The prompt opens a moment later, and may do so in the middle of a click.
    const refusal = await until(async () => {
      await agent.sync();
      const { error } = await agent.click("#other", PROMPTLY);
      return error?.details.effect_state === "none" && error;
    });
    expect(refusal.details.recovery).toContain("app link");
    rig.site.forget();
    succeeded(await agent.goto(rig.site.crossOriginPage(OTHER), PROMPTLY));
    succeeded(await agent.call("browser_tab_lifecycle", { action: "create", url: rig.site.page(OTHER) }));
    await expectUsable(agent);
  });

  test("a permission prompt is named for as long as it waits, and is not answered", async () => {
    const agent = await open(`${OTHER}
      <button id="where" onclick="navigator.geolocation.getCurrentPosition(() => hit('answer'), () => hit('answer'))">Locate</button>
      <button id="tell" onclick="Notification.requestPermission().then(() => hit('answer'))">Notify</button>`);
    expectWarning(await agent.click("#where", PROMPTLY), /permission.*request_help.*geolocation/);
    expectWarning(await agent.click("#tell", PROMPTLY), /notifications/);
    expectWarning(await agent.sync(), /geolocation, notifications/);
    await expectUsable(agent);
    expect(rig.site.hits("answer")).toEqual([]);
  });

  test("no native menu or file chooser is left open", async () => {
    const agent =
      await open(`<input type="file" id="file" hidden><button id="attach" onclick="file.click()">Attach</button>
      <a href="/x">File one</a><p id="own" oncontextmenu="event.preventDefault(); hit('menu')">Row</p>${OTHER}`);
    succeeded(await agent.call("browser_tab_lifecycle", { action: "select", tab_id: agent.tabId, show: true }));
    expectWarning(await agent.click("a", { button: "right" }), /context menu/);
    expect(succeeded(await agent.click("#own", { button: "right" })).warnings).toBeUndefined();
    expectWarning(await agent.click("#attach"), /upload/);
    await expectUsable(agent);
    expect(rig.site.hits("menu")).toHaveLength(1);
  });

  test("the pickers of the File System Access API are answered by upload and download", async () => {
    writeFileSync(join(rig.pillion.cwd, "up.txt"), "uploaded");
    const agent = await open(`<script>
        async function load() { hit("loaded", await (await (await showOpenFilePicker())[0].getFile()).text()) }
        async function save() {
          const stream = await (await showSaveFilePicker({ suggestedName: "note.txt" })).createWritable();
          await stream.write("saved text");
          await stream.write({ type: "write", position: 0, data: "S" });
          await stream.close();
        }
      </script><button id="a" onclick="load()">Open</button><button id="b" onclick="save()">Save</button>${OTHER}`);
    expectWarning(await agent.click("#a"), /upload/);
    succeeded(await agent.act({ action: "upload", target: "#a", files: ["up.txt"] }));
    expect(await rig.site.waitFor("loaded")).toBe("uploaded");
    const { file } = succeeded(await agent.act({ action: "download", target: "#b", ...PROMPTLY })).data;
    expect([file.path, readFileSync(file.path, "utf8")]).toEqual([expect.stringMatching(/note.*\.txt$/), "Saved text"]);
    await expectUsable(agent);
  });

  test.runIf(name === "adopted")(
    "the person's own click prints, and nothing stays in the page afterwards",
    async () => {
      const agent = await open(`<script>const original = print; onbeforeprint = () => hit("printing")</script>
      <button id="print" onclick="print(); hit('printed')">Print</button>${OTHER}`);
      const tab = await rig.tabOf(agent);
      await expectUsable(agent);
      await rig.person.click(tab, "#print");
      await rig.site.waitFor("printing");
      await until(async () => {
        await rig.person.key("Escape");
        return rig.site.hits("printed").length > 0;
      });
      succeeded(await agent.stop());
      expect(await tab.evaluate("print === original")).toBe(true);
    },
  );

  /** Runs `work` while the person types in a tab of their own, which must get every key. */
  async function whilePersonTypes(work: () => Promise<void>): Promise<void> {
    const notes = await rig.browser.openTab(rig.site.page(`<title>Notes</title><textarea id="notes"></textarea>`));
    await rig.person.clickInto(notes, "#notes");
    let typed = "";
    let working = true;
    const typing = (async () => {
      for (; working; typed += "two words\n") await rig.person.type("two words\n");
    })();
    try {
      await work();
    } finally {
      working = false;
      await typing;
    }
    await rig.person.type(".");
    expect(await until(async () => /.*\.$/s.exec(await notes.evaluate("notes.value"))?.[0])).toBe(`${typed}.`);
    expect(await rig.person.activeTitle()).toMatch(/^Notes/);
    await notes.close();
  }

  const besidePerson = test.runIf(name !== "launch");

  besidePerson("the person types undisturbed while the agent meets beforeunload in each way", async () => {
    const draft = (link: string) => `<textarea aria-label="Draft"></textarea><a href="${link}">Away</a><script>
      const isDirty = () => document.querySelector("textarea").value !== "";
      addEventListener("beforeunload", (event) => isDirty() && event.preventDefault());
      onbeforeunload = () => (isDirty() ? "Sure?" : undefined);
      onpagehide = () => hit("left", document.querySelector("textarea").value)</script>`;
    const second = rig.site.page(draft("/hit/end"));
    const agent = await open(draft(second));
    const answer = async (asking: Promise<{ data: { dialog?: object } }>, accept: boolean) => {
      expect((await asking).data.dialog).toMatchObject({ type: "beforeunload" });
      return succeeded(await agent.act({ action: "dialog", accept }));
    };
    await whilePersonTypes(async () => {
      succeeded(await agent.fill("textarea", "first"));
      await answer(agent.goto(second), false);
      await answer(navigate(agent, "reload"), false);
      await answer(agent.click("a"), false);
      expect(rig.site.hits("left")).toEqual([]);
      expect((await answer(agent.click("a"), true)).page.url).toBe(second);
      succeeded(await agent.fill("textarea", "second"));
      const third = rig.site.page(draft("/hit/end"));
      expect((await answer(agent.goto(third), true)).page.url).toBe(third);
      await rig.site.waitFor("left", 2);
      expect(rig.site.hits("left")).toEqual(["first", "second"]);
      if (name === "adopted") return;
      succeeded(await agent.fill("textarea", "third"));
      await answer(agent.call("browser_tab_lifecycle", { action: "close" }), true);
      await until(async () => !(await rig.browser.tabs()).some(({ url }) => url === third));
    });
  });

  besidePerson("the person types undisturbed while the agent meets each dialog and prompt", async () => {
    const login = rig.site.route(
      "/locked",
      (_request, response) => void response.writeHead(401, { "www-authenticate": "Basic" }).end(),
    );
    const dialogs = ["alert(1)", "confirm(1)", "prompt(1)"];
    const prompts = [
      "print()",
      "location = 'labapp://x'",
      "file.click()",
      "showOpenFilePicker()",
      "showDirectoryPicker()",
      "navigator.geolocation.getCurrentPosition(() => {})",
      "Notification.requestPermission()",
      `location = '${login}'`,
    ];
    const buttons = [...dialogs, ...prompts].map(
      (code, index) => `<button id="b${index}" onclick="${code}">B</button>`,
    );
    const agent = await open(`<input type="file" id="file" hidden>${buttons.join("")}`);
    await whilePersonTypes(async () => {
      expectWarning(await agent.click("#b0", { button: "right" }), /context menu/);
      for (const index of buttons.keys()) {
        const reply = await agent.click(`#b${index}`, PROMPTLY);
        if (index < dialogs.length) succeeded(await agent.act({ action: "dialog", accept: true }));
        else expectWarning(reply, /./);
      }
    });
  });

  besidePerson("the person types undisturbed while a popup opens late", async () => {
    const popup = rig.site.page(
      `<input autofocus oninput="hit('stray', value)"><script>opener?.postMessage("hello")</script>`,
    );
    const agent =
      await open(`<script>onmessage = ({ source }) => hit("message", [source === popup, popup.closed])</script>
      <button onclick="setTimeout(() => hit('opened', Boolean(window.popup = window.open('${popup}', 'pay', 'width=400'))), 1200)">Pay</button>`);
    await whilePersonTypes(async () => {
      succeeded(await agent.click("button"));
      expect(await rig.site.waitFor("opened")).toBe(true);
      await until(async () => (await agent.sync()).data.popups);
      expect(await rig.site.waitFor("message")).toEqual([true, false]);
    });
    expect(rig.site.hits("stray")).toEqual([]);
  });
});
