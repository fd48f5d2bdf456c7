import { describe, expect, test } from "vitest";
import { adopted } from "../support/adoption.ts";
import { hasDesktop, succeeded, until, useRig } from "../support/index.ts";
import { openShared } from "./fixtures.ts";

/** The page notes each text that it is given, by a listener that in an adopted tab runs ahead of the kernel's. */
const PAGE = `<input id="ours" value="order 42"><input id="empty"><input id="check">
  <button id="link" onclick="navigator.clipboard.writeText('link-123')">Copy link</button>
  <button id="late" onclick="fetch('/').then(() => (ours.select(), document.execCommand('copy')))">Copy later</button>
  <button id="peek" onclick="navigator.clipboard.readText().then((text) => given.push(text))">Paste</button>
  <script>
    const given = [];
    addEventListener("paste", (event) => given.push(event.clipboardData.getData("text/plain")), true);
  </script>`;

describe.skipIf(!hasDesktop)("the person's clipboard", () => {
  const rig = useRig("extension", { headed: true });

  test.for(["opened", "adopted"])(
    "is never read, and is left as it was, in a tab that the agent has %s",
    async (how) => {
      const theirs = await rig.browser.openTab(rig.site.page(`<input value="private note" oncopy="hit('copied')">`));
      await rig.person.clickInto(theirs, "input");
      await rig.person.key("ctrl+a", "ctrl+c");
      await rig.site.waitFor("copied");
      const { agent, tab } = how === "opened" ? await openShared(rig, PAGE) : await adopted(rig, PAGE);
      const value = (id: string) => tab.evaluate(`document.getElementById("${id}").value`);
      const press = async (target: string, key: string) =>
        succeeded(await agent.act({ action: "press", target, key })).data;
      succeeded(await agent.sync());

      await press("#empty", "Control+V");
      await press("#empty", "Shift+Insert");
      succeeded(await agent.click("#peek"));
      expect(await value("empty")).toBe("");
      await press("#ours", "Control+A");
      expect((await press("#ours", "Control+C")).copied).toBe("order 42");
      expect(succeeded(await agent.click("#late")).data.copied).toBe("order 42");
      expect(succeeded(await agent.click("#link")).data.copied).toBe("link-123");
      await press("#empty", "Control+V");
      expect(await value("empty")).toBe("link-123");
      expect(await tab.evaluate("given")).toEqual(["", "link-123"]);

      // The person's own paste gives their text, and their own click on a Copy button works as it always has.
      await rig.person.clickInto(tab, "#check");
      await rig.person.key("ctrl+v");
      await until(async () => (await value("check")) === "private note");
      await rig.person.click(tab, "#link");
      await rig.person.clickInto(tab, "#check");
      await rig.person.key("End", "ctrl+v");
      await until(async () => (await value("check")) === "private notelink-123");
    },
  );
});
