import { createHash, randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { type Agent, expectRefusal, succeeded, useRig } from "../support/index.ts";
import { isThorough, untrustedSite, useTeardown } from "./places.ts";

/** A name that is not `localhost`, for a server that is on the local network all the same. */
const INTRANET =
  "--host-resolver-rules=MAP intranet.test 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost";

describe.runIf(isThorough).each(["extension", "cdp"] as const)("%s link", (link) => {
  const rig = useRig(link, {
    flags: [INTRANET, "--ignore-certificate-errors"],
    config: { deny_sites: ["bank.example"] },
  });
  const teardown = useTeardown();
  const download = (agent: Agent, url: string) =>
    agent.act({ action: "download", url, output: "file", overwrite: true });
  const saved = async (agent: Agent, url: string) => readFileSync(succeeded(await download(agent, url)).data.file.path);
  const redirect = (path: string, location: string, headers = {}) =>
    rig.site.route(path, (_request, response) => void response.writeHead(302, { location, ...headers }).end());

  test("redirects are followed across sites, once each, with each site's cookies and under the site lists", async () => {
    const { site } = rig;
    site.route("/file", (_request, response) => void response.end("content"));
    redirect("/sign-on", `${site.origin}/file`);
    const start = redirect("/start", `${site.otherOrigin}/sign-on`, { "set-cookie": "step=1; samesite=strict" });
    const agent = await rig.open(`<script>document.cookie = "user=kim; path=/; samesite=strict"</script>`);
    site.forget();

    expect(String(await saved(agent, `${start}#top`))).toBe("content");
    expect(
      site.received.map(({ path, headers }) => [path, headers.cookie?.split("; ").sort().join(), headers.referer]),
    ).toEqual([
      ["/start", "user=kim", agent.url],
      ["/sign-on", undefined, `${site.origin}/`],
      ["/file", "step=1,user=kim", agent.url],
    ]);
    expectRefusal(
      await download(agent, redirect("/out", "https://bank.example/")),
      "FORBIDDEN",
      "site_denied",
      "committed",
    );
    for (const [path, location] of [
      ["/loop", "/loop"],
      ["/local", "file:///etc/hostname"],
    ] as const)
      expect((await download(agent, redirect(path, location))).error.message).toContain("redirects");
  });

  test("a login prompt, an empty answer and a site's service worker do not get in the way", async () => {
    const { site } = rig;
    const locked = site.route(
      "/locked",
      (_request, response) => void response.writeHead(401, { "www-authenticate": "Basic" }).end(),
    );
    const empty = site.route("/empty", (_request, response) => void response.writeHead(204).end());
    const file = site.route("/data", (_request, response) => void response.end("from the server"));
    site.route("/worker.js", (_request, response) => {
      response.writeHead(200, { "content-type": "text/javascript" });
      response.end(
        `onfetch = (event) => event.request.mode === "navigate" && event.respondWith(new Response("the app's shell"))`,
      );
    });
    const page = site.crossOriginPage(`<script>navigator.serviceWorker.register("/worker.js");
      navigator.serviceWorker.ready.then(() => hit("ready"))</script>`);
    const agent = await rig.open(page);
    await site.waitFor("ready");

    expect((await download(agent, locked)).error.details.status).toBe(401);
    expect(await saved(agent, empty)).toHaveLength(0);
    expect(String(await saved(agent, file.replace(site.origin, site.otherOrigin)))).toBe("from the server");
  });

  test("a file whose end cannot be seen is not called complete", async () => {
    const closing = rig.site.route(
      "/closing",
      (_request, { socket }) => void socket?.end("HTTP/1.0 200 OK\r\n\r\nsome"),
    );
    const url = rig.site.route("/intranet", ({ data }, response) => {
      response.writeHead(200, data.length && { "content-length": data.length });
      response.write("some", () => (data.length === "9" ? response.socket?.end() : response.end()));
    });
    const intranet = url.replace("127.0.0.1", "intranet.test");
    const agent = await rig.open("<h1>Files</h1>");

    for (const address of [closing, intranet]) {
      const { data, warnings } = succeeded(await download(agent, address));
      expect([data.file.complete, data.file.bytes, warnings], address).toEqual([
        "unknown",
        4,
        [expect.stringContaining("cut short")],
      ]);
    }
    expect(succeeded(await download(agent, `${intranet}?length=4`)).data.file).not.toHaveProperty("complete");
    expect((await download(agent, `${intranet}?length=9`)).error.message).toContain("broke off");
    expect(rig.site.received.filter(({ path }) => path === "/intranet")).toHaveLength(3);
  });

  test("over https, the end of a file is seen on the local network too", async () => {
    const requested: string[] = [];
    const url = `${(await untrustedSite(teardown, requested)).replace("127.0.0.1", "intranet.test")}file`;
    const { data, warnings } = succeeded(await download(await rig.open("<h1>Files</h1>"), url));
    expect([readFileSync(data.file.path, "utf8"), warnings, requested]).toEqual([
      "<h1>Inside</h1>",
      undefined,
      ["/file"],
    ]);
  });

  test("30 MB in chunks arrive intact", async () => {
    const content = randomBytes(30e6);
    const url = rig.site.route("/large", (_request, response) => void response.write(content, () => response.end()));
    const hash = (bytes: Buffer) => createHash("sha256").update(bytes).digest("hex");
    expect(hash(await saved(await rig.open("<h1>Files</h1>"), url))).toBe(hash(content));
  });
});
