import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ANSWERS, doFormTask } from "../support/form-task.ts";
import { DokuWiki, eachLink, hasDokuWiki, succeeded } from "../support/index.ts";

let wiki: DokuWiki;
beforeAll(async () => {
  if (hasDokuWiki) wiki = await DokuWiki.start();
});
afterAll(() => wiki?.close());

describe("whole tasks", () => {
  eachLink((rig) => {
    test("a ten-field form is opened, filled, submitted and its result read in two calls", async () => {
      const result = await doFormTask(rig.mcp, rig.site, rig.startFields);

      expect(rig.site.hits("signup")).toEqual([ANSWERS]);
      expect(result).toContain("Received signup");
    });

    test.skipIf(!hasDokuWiki)("logs in to DokuWiki, edits a page and saves it", async () => {
      const page = `notes_${rig.link}`;
      const text = `====== Über ======\nWritten over the ${rig.link} link, with a [[start|link]].`;
      const agent = await rig.open(wiki.url(page));

      succeeded(await agent.click(agent.ref("link", "Log In")));
      const login = await agent.act({
        steps: [
          { action: "fill", target: agent.ref("textbox", "Username"), value: wiki.user.login },
          { action: "fill", target: agent.ref("textbox", "Password"), value: wiki.user.password },
          { action: "click", target: agent.ref("button", "Log In") },
        ],
      });
      expect(JSON.stringify(succeeded(login))).not.toContain(wiki.user.password);
      succeeded(await agent.click(agent.ref("link", /^Create this page/)));
      succeeded(await agent.fill("#wiki__text", text));
      succeeded(await agent.click(agent.ref("button", "Save")));

      expect(await wiki.storedText(page)).toBe(text);
      if (rig.link !== "extension") return;
      const tab = await (await rig.browser.worker()).evaluate(`chrome.tabs.get(${agent.tabId})`);
      expect(tab).toMatchObject({ active: false, groupId: expect.toSatisfy((id) => id >= 0) });
    });
  });
});
