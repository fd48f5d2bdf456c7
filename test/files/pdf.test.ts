import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { expectRefusal, succeeded, useRig } from "../support/index.ts";
import { pdfOf } from "../support/pdf.ts";

/** The short version. `test/surfaces/` has the rest, for `npm run verify`. */
const rig = useRig("extension", { config: { deny_sites: ["localhost"] } });

test("a PDF is read and saved, and no redirect takes the request to a denied site", async () => {
  const invoice = pdfOf(["Invoice total 4711"]);
  const url = rig.site.route("/invoice", (_request, response) => {
    response.writeHead(200, { "content-type": "application/pdf" }).end(invoice);
  });
  const moved = rig.site.route("/moved", (_request, response) => {
    response.writeHead(302, { location: `${rig.site.otherOrigin}/hit/denied` }).end();
  });
  const agent = await rig.open(`<a href="${url}">Invoice</a>`);

  expectRefusal(await agent.call("browser_scan", { url: moved }), "FORBIDDEN");
  const { file } = succeeded(await agent.act({ action: "download", target: "a" })).data;
  expect(readFileSync(file.path)).toEqual(invoice);
  expectRefusal(await agent.goto(moved), "FORBIDDEN");
  succeeded(await agent.click("a"));
  expect(succeeded(await agent.call("browser_scan")).data.content).toContain("Invoice total 4711");
  expect(rig.site.hits("denied")).toEqual([]);
});
