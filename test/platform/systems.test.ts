import { readdirSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { afterAll, describe, expect, test } from "vitest";
import { eachLink, succeeded, Teardown } from "../support/index.ts";

const AS_MAC = "--user-agent=Mozilla/5.0 (Macintosh; Intel Mac OS X 10_15_7) HeadlessChrome/150.0";

describe.runIf(process.env.PILLION_EVERY_LINK && process.platform === "linux")("a browser on another system", () => {
  const teardown = new Teardown();
  const bin = teardown.tempFolder("bin");
  afterAll(() => teardown.close());

  eachLink(
    (rig) => {
      // Linux gives Command no meaning, so each edit here is the work of the editing command that goes with the key.
      test("on macOS, shortcuts edit, and ControlOrMeta is Command", async () => {
        const agent = await rig.open(`<input value="one two" onclick="hit('click', event.metaKey)">
          <button onclick="hit('value', document.querySelector('input').value)">Send</button>`);
        const press = async (key: string) => succeeded(await agent.act({ action: "press", target: "input", key }));
        const value = async (nth: number) => (await agent.click("button")) && rig.site.waitFor("value", nth);

        for (const key of ["Meta+ArrowRight", "Alt+Backspace"]) await press(key);
        expect(await value(1)).toBe("one ");
        for (const key of ["ControlOrMeta+A", "x"]) await press(key);
        expect(await value(2)).toBe("x");
        expect((await press("Control+A")).warnings).toEqual([expect.stringContaining("ControlOrMeta")]);
        succeeded(await agent.click("input", { modifiers: ["ControlOrMeta"] }));
        expect(await rig.site.waitFor("click")).toBe(true);
      });

      async function downloadReportedAs(prefix: string) {
        const file = rig.site.route("/file", (_request, response) => {
          response.writeHead(200, { "content-disposition": "attachment; filename=a.txt" }).end("content");
        });
        const report = `globalThis.search ??= chrome.downloads.search; void (chrome.downloads.search = async (query) =>
          (await search(query)).map((item) => ({ ...item, filename: ${JSON.stringify(prefix)} + item.filename })))`;
        await (await rig.browser.worker()).evaluate(report);
        return (await rig.open(`<a href="${file}">File</a>`)).act({ action: "download", target: "a" });
      }

      test.runIf(rig.link === "extension")("under WSL, a download is fetched from its Windows path", async () => {
        writeFileSync(join(bin, "wslpath"), `#!/bin/sh\nprintf '%s' "$2" | cut -c4-\n`, { mode: 0o755 });

        succeeded(await downloadReportedAs("C:\\"));
        expect(readdirSync(rig.pillion.cwd)).toEqual(["a.txt"]);
      });

      test.runIf(rig.link === "extension")("a download that Pillion may not open is kept, and named", async () => {
        const reply = await downloadReportedAs("/forbidden");

        expect(reply.error.details).toMatchObject({
          reason: "download_unreachable",
          path: expect.stringContaining(rig.browser.downloads),
        });
        expect(readdirSync(rig.browser.downloads)).toHaveLength(1);
      });

      test.runIf(rig.link === "extension")(
        "a tab leaves its group before it closes, so that no group is saved",
        async () => {
          const worker = await rig.browser.worker();
          const agent = await rig.open("<p>Work");
          await worker.evaluate(
            "globalThis.groups = []; chrome.tabs.onUpdated.addListener((_, change) => 'groupId' in change && groups.push([change.groupId, closed])); globalThis.closed = false; chrome.tabs.onRemoved.addListener(() => (closed = true))",
          );

          await agent.stop();
          expect(await worker.evaluate("groups")).toEqual([[-1, false]]);
        },
      );
    },
    { links: ["cdp", "extension"], flags: [AS_MAC], env: { PATH: bin + delimiter + process.env.PATH } },
  );
});
