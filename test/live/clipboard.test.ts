import { describe, expect, test } from "vitest";
import { adopted } from "../support/adoption.ts";
import { hasDesktop, succeeded, until, useRig } from "../support/index.ts";
import { hearsOfPerson, openShared, waitUser } from "./fixtures.ts";

/** The page notes each text that it is given, by a listener that in an adopted tab runs ahead of the kernel's. */
const PAGE = `<input id="ours" value="order 42"><input id="empty"><input id="check">
  <button id="link" onclick="navigator.clipboard.writeText('link-123').then(() => hit('link'))">Copy link</button>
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
      await rig.site.waitFor("link", 2);
      await rig.person.clickInto(tab, "#check");
      await rig.person.key("End", "ctrl+v");
      await until(async () => (await value("check")) === "private notelink-123");
    },
  );

  test("is left as it was by a page that copies through another frame, which still works for the person", async () => {
    const copier = `<textarea id="box"></textarea><script>
      function copy(text) { box.value = text; box.select(); document.execCommand("copy"); hit(text) }
      onmessage = ({ data }) => (box.focus(), navigator.clipboard.writeText(data).catch(() => {}).then(() => hit("tried", data)));
    </script>`;
    const [near, far] = [rig.site.page(copier), rig.site.crossOriginPage(copier)];
    const ways = {
      near: `nearFrame.contentWindow.copy('near')`,
      parent: "",
      far: `farFrame.contentWindow.postMessage('far', '*')`,
      made: `const { contentWindow: made } = frame(); made.focus(); made.navigator.clipboard.writeText('made').then(() => hit('made'))`,
      loaded: `const made = frame('${near}'); made.onload = () => made.contentWindow.postMessage('loaded', '*')`,
      loadedFar: `const made = frame('${far}'); made.onload = () => made.contentWindow.postMessage('loadedFar', '*')`,
    };
    const buttons = Object.entries(ways).map(
      ([name, code]) => code && `<button id="${name}" onclick="${code}">${name}</button>`,
    );
    const { agent, tab, value } = await openShared(
      rig,
      `<input id="own" value="private note" oncopy="hit('own')"><input id="check">${buttons.join("")}
      <iframe id="nearFrame" src="${near}"></iframe><iframe id="farFrame" src="${far}" allow="clipboard-write"></iframe>
      <iframe src="${rig.site.crossOriginPage(`<button onclick="parent.postMessage('parent', '*')">parent</button>`)}"></iframe>
      <script>
        const frame = (src) => document.body.appendChild(Object.assign(document.createElement("iframe"), { allow: "clipboard-write" }, src && { src }));
        onmessage = ({ data }) => navigator.clipboard.writeText(data);
      </script>`,
    );
    // With this permission, a frame that has had no click can copy too.
    await rig.browser.cdp.send("Browser.grantPermissions", {
      permissions: ["clipboardReadWrite", "clipboardSanitizedWrite"],
    });
    const pasted = async () => {
      await tab.evaluate(`check.value = ""`);
      await rig.person.clickInto(tab, "#check");
      await rig.person.key("ctrl+v");
      return until(() => value("check"));
    };
    const agentGoesOn = async () => {
      await rig.person.key("Escape");
      await tab.evaluate("document.activeElement.blur()");
      succeeded(await waitUser(agent));
      succeeded(await agent.sync());
    };
    await rig.person.clickInto(tab, "#own");
    await rig.person.key("ctrl+a", "ctrl+c");
    await rig.site.waitFor("own");
    await hearsOfPerson(agent);
    await agentGoesOn();

    for (const name of Object.keys(ways)) {
      const { data } = succeeded(await agent.click(`button "${name}"`));
      // A copy that comes after the reply is reported by a later one.
      const later = async () => succeeded(await agent.act({ action: "hover", target: "#own" })).data.copied;
      expect(data.copied ?? (await until(later))).toBe(name);
    }
    expect(await pasted()).toBe("private note");

    // The agent's turn has not run out yet in the frames that the person has not touched.
    for (const name of ["near", "made"]) {
      await agentGoesOn();
      succeeded(await agent.click("#own"));
      await rig.person.click(tab, `#${name}`);
      await rig.site.waitFor(name, 2);
      expect(await pasted()).toBe(name);
    }
  }, 90_000);
});
