import { once } from "node:events";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { connectHttp, newToken, serveHttp } from "../support/http.ts";
import { Agent, expectRefusal, succeeded, Teardown, useRig } from "../support/index.ts";

const rig = useRig("launch");
const teardown = new Teardown();
let url: string;
let token: string;

beforeAll(async () => {
  [url, token] = await Promise.all([serveHttp(rig.pillion, teardown), newToken(rig.pillion, "laptop")]);
});
afterAll(() => teardown.close());

async function statusOfPost(headers: Record<string, string>): Promise<number> {
  const usual = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const sent = request(url, { method: "POST", headers: { ...usual, ...headers } });
  const [response] = await once(sent.end('{"jsonrpc":"2.0","id":1,"method":"tools/list"}'), "response");
  return response.resume().statusCode;
}

test("only a request with a token, a loopback Host and no page's Origin is served", async () => {
  const authorization = `Bearer ${token}`;
  const statuses = [
    { authorization },
    { authorization, host: "localhost:9000" },
    {},
    { authorization: `${authorization.slice(0, -4)}AAAA` },
    { authorization, host: "shop.test" },
    { authorization, host: "localhost.shop.test" },
    { authorization, origin: rig.site.origin },
    { authorization, origin: "null" },
  ].map((headers) => statusOfPost(headers as Record<string, string>));

  expect(await Promise.all(statuses)).toEqual([200, 200, 401, 401, 403, 403, 403, 403]);
  const [stored = ""] = readdirSync(join(rig.pillion.home, "tokens"));
  expect(readFileSync(join(rig.pillion.home, "tokens", stored), "utf8")).not.toContain(token.slice(-20));
});

test("a remote client uploads, downloads and fetches a screenshot, and reaches no other file", async () => {
  const mcp = teardown.own(await connectHttp(url, token, "initialize"));
  const files = async (args: object) => succeeded(await mcp.call("browser_files", { ...args })).data;
  const report = rig.site.route("/report", (_request, response) => {
    response.writeHead(200, { "content-disposition": "attachment; filename=report.csv" }).end("a,b");
  });
  const page = `<input type="file" multiple onchange="Promise.all([...files].map((file) => file.text())).then((texts) => hit('files', texts))"><a href="${report}">Report</a>`;
  const agent = await Agent.start(mcp, { ...rig.startFields, url: rig.site.page(page) });
  writeFileSync(join(rig.pillion.cwd, "private.txt"), "the person's");

  await files({ action: "put", path: "one.txt", content: btoa("inline"), encoding: "base64" });
  const link = (await files({ action: "put", path: "två.txt" })).url;
  expect((await fetch(link, { method: "PUT", body: "by link" })).status).toBe(201);
  succeeded(await agent.act({ action: "upload", target: "input", files: ["one.txt", "två.txt"] }));
  expect(await rig.site.waitFor("files")).toEqual(["inline", "by link"]);
  const { path } = succeeded(await agent.act({ action: "download", target: "a" })).data.file;
  expect(await (await fetch((await files({ action: "get", path })).url)).text()).toBe("a,b");
  const shot = succeeded(await agent.call("browser_screenshot"));
  const fetched = await files({ action: "get", path: shot.artifacts![0].path, encoding: "base64" });
  expect(Buffer.from(fetched.content, "base64")).toEqual(shot.images[0]);

  for (const other of [join(rig.pillion.cwd, "private.txt"), "../../config.json"]) {
    expectRefusal(await agent.act({ action: "upload", target: "input", files: [other] }), "FORBIDDEN");
    expectRefusal(await mcp.call("browser_files", { action: "get", path: other }), "FORBIDDEN");
  }
  expect([
    (await fetch(link)).status,
    (await fetch(link.replace(/tv.*\?/, "one.txt?"), { method: "PUT" })).status,
  ]).toEqual([401, 401]);
  await agent.stop();
});

test("revoking a token ends its requests, links and sessions, which no other client could use", async () => {
  const second = await newToken(rig.pillion, "server");
  const [mcp, other] = [teardown.own(await connectHttp(url, second)), teardown.own(await connectHttp(url, token))];
  const { session } = await Agent.start(mcp, rig.startFields);
  const link = (await mcp.call("browser_files", { action: "put", path: "a.txt" })).data.url;
  expectRefusal(await other.call("browser_extract", { session }), "NOT_FOUND");

  await rig.cli("token", "revoke", "server");

  expect(await statusOfPost({ authorization: `Bearer ${second}` })).toBe(401);
  expect((await fetch(link, { method: "PUT", body: "late" })).status).toBe(401);
  expectRefusal(await rig.call("browser_session", { action: "status", session }), "NOT_FOUND");
});

test("Claude Code is known by its name, and told how long a result may be", async () => {
  const { client } = teardown.own(await connectHttp(url, token, "current", "claude-code"));

  expect((await client.listTools()).tools[0]?._meta).toHaveProperty(["anthropic/maxResultSizeChars"]);
});
