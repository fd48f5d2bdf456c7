import { randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { afterEach, expect, test } from "vitest";
import { hasDesktop, type Rig, succeeded, until } from "../support/index.ts";

function attach(response: ServerResponse, name: string): ServerResponse {
  return response.writeHead(200, {
    "content-type": "application/octet-stream",
    "content-disposition": `attachment; filename="${name}"`,
  });
}

/** A download that sends its start and then waits to be finished. */
function slowFile(rig: Rig, name: string): { url: string; responses: ServerResponse[] } {
  const responses: ServerResponse[] = [];
  const url = rig.site.route(`/slow/${name}`, (_request, response) => {
    attach(response, name).write(START);
    responses.push(response);
  });
  return { url, responses };
}

const START = "x".repeat(4_096);

function saved(rig: Rig, name: string): string {
  return readFileSync(join(rig.pillion.cwd, name), "utf8");
}

function listing(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder).sort() : [];
}

function browserFolder(rig: Rig): string {
  return rig.link === "launch" ? join(rig.pillion.home, "downloads") : rig.browser.downloads;
}

function leftovers(rig: Rig): string[] {
  return listing(browserFolder(rig));
}

/** `userHome` is the home folder of a launched browser's user. */
export function downloads(rig: Rig, userHome: string): void {
  afterEach(() => {
    for (const name of leftovers(rig)) rmSync(join(browserFolder(rig), name));
  });

  test("collects direct, blob, redirected, POST, new-tab and framed downloads", async () => {
    rig.site.route("/file/*", ({ path, body }, response) => void attach(response, "report.txt").end(path + body));
    rig.site.route("/moved", (_request, response) => void response.writeHead(302, { location: "/file/moved" }).end());
    const agent =
      await rig.open(`<a id="direct" href="/file/direct">a</a> <a id="named" href="/file/named" download>b</a>
      <a id="moved" href="/moved">c</a> <a id="tab" href="/moved" target="_blank">d</a>
      <form method="post" action="/file/post"><button id="post" name="q" value="1">e</button></form>
      <form method="post" action="/file/post" target="_blank"><button id="postTab" name="q" value="2">f</button></form>
      <button id="blob" onclick="setTimeout(() => Object.assign(document.createElement('a'),
        { href: window.URL.createObjectURL(new Blob(['made'])), download: 'made.txt' }).click(), 50)">g</button>
      <iframe src="${rig.site.crossOriginPage(`<a href="/file/framed">Framed</a>`)}"></iframe>`);
    agent.view = await agent.read();
    const contents = {
      "#direct": "/file/direct",
      "#named": "/file/named",
      "#moved": "/file/moved",
      "#tab": "/file/moved",
      "#post": "/file/postq=1",
      "#postTab": "/file/postq=2",
      "#blob": "made",
      [agent.ref("link", "Framed")]: "/file/framed",
    };
    for (const [target, content] of Object.entries(contents)) {
      const reply = await agent.act({
        action: "download",
        target,
        output: "got.txt",
        overwrite: true,
        timeout_ms: 10_000,
      });
      expect([reply.error, reply.warnings], target).toEqual([undefined, undefined]);
      expect(saved(rig, "got.txt"), target).toBe(content);
    }
    succeeded(await agent.act({ action: "download", target: "#direct", output: "inbox/" }));
    expect(saved(rig, "inbox/report.txt")).toBe("/file/direct");
    expect(leftovers(rig)).toEqual([]);

    rig.site.forget();
    for (const [output, code] of [
      ["got.txt", "INVALID_ARGUMENT"],
      ["../out.txt", "FORBIDDEN"],
    ]) {
      const { error } = await agent.act({ action: "download", target: "#direct", output });
      expect(error).toMatchObject({ code, details: { effect_state: "none" } });
    }
    expect(rig.site.received).toEqual([]);
  }, 60_000);

  test("leaves nothing of a download that does not finish, and does not know of one that never begins", async () => {
    const { url, responses } = slowFile(rig, "endless.bin");
    const agent = await rig.open(`<a href="${url}">Get</a><button>Idle</button>`);
    const cut = await agent.act({ action: "download", target: "a", output: "cut/endless.bin", timeout_ms: 2_500 });
    expect(cut.error).toMatchObject({ code: "TIMEOUT", details: { effect_state: "committed" } });
    await until(() => responses[0]?.destroyed && leftovers(rig).length === 0);
    expect(listing(join(rig.pillion.cwd, "cut"))).toEqual([]);

    const none = await agent.act({ action: "download", target: "button", output: "none.bin", timeout_ms: 1_000 });
    expect(none.error).toMatchObject({ code: "TIMEOUT", details: { effect_state: "unknown" } });
  });

  test.runIf(rig.link === "extension" || process.env.PILLION_EVERY_LINK)(
    "saves an address byte for byte however it is sent, and never a transfer that broke off",
    async () => {
      const content = Buffer.concat([Buffer.from("\ufeff<script>hit('ran')</script>"), randomBytes(300_000)]);
      const packed = gzipSync(content);
      const kinds: Record<string, [headers: Record<string, string | number>, body: Buffer]> = {
        stated: [{ "content-length": content.length }, content],
        chunked: [{}, content],
        compressed: [{ "content-encoding": "gzip", "content-length": packed.length }, packed],
        both: [{ "content-encoding": "gzip" }, packed],
      };
      const url = rig.site.route("/sent/*", ({ path, data }, response) => {
        const [headers, body] = kinds[path.slice(6)]!;
        response.writeHead(200, { "content-type": "text/html; charset=utf-8", ...headers });
        const rest = () => (data.cut ? response.socket?.end() : response.end(body.subarray(200_000)));
        response.write(body.subarray(0, 200_000), () => setTimeout(rest, Number(data.pause ?? 0)));
      });
      const agent = await rig.open("<h1>Files</h1>");
      const fetch = (query: string) =>
        agent.act({ action: "download", url: url + query, output: "sent/file", overwrite: true });
      const file = join(rig.pillion.cwd, "sent/file");

      for (const query of [...Object.keys(kinds), "chunked?pause=150&"]) {
        const whole = await fetch(query);
        expect([whole.error, whole.warnings], query).toEqual([undefined, undefined]);
        expect(readFileSync(file).equals(content), query).toBe(true);
        rmSync(file);
        const { error } = await fetch(`${query}${query.includes("?") ? "" : "?"}cut=1`);
        expect([error?.details.reason, error?.message], query).toEqual([
          "fetch_failed",
          expect.stringContaining("broke off"),
        ]);
        expect([existsSync(file), listing(join(rig.pillion.home, "downloads"))], query).toEqual([false, []]);
      }
      expect(rig.site.received.filter(({ path }) => !path.startsWith("/page/"))).toHaveLength(10);
    },
  );

  const withPerson = test.runIf(hasDesktop && rig.link !== "launch");

  withPerson("survives the person stepping in, and leaves their download alone", async () => {
    const [ours, theirs] = [slowFile(rig, "ours.bin"), slowFile(rig, "theirs.bin")];
    const agent = await rig.open(
      `<a id="ours" href="${ours.url}">Ours</a> <a id="theirs" href="${theirs.url}">Theirs</a>`,
      { show: true },
    );
    const downloading = agent.act({ action: "download", target: "#ours", output: "ours.bin" });
    await until(() => leftovers(rig).some((name) => name.endsWith(".crdownload")));
    await rig.person.click(await rig.tabOf(agent), "#theirs");
    (await until(() => theirs.responses[0])).end("theirs");
    ours.responses[0]?.end("ours");

    succeeded(await downloading);
    expect(saved(rig, "ours.bin")).toBe(`${START}ours`);
    await until(() => leftovers(rig).join() === "theirs.bin");
    expect(readFileSync(join(rig.browser.downloads, "theirs.bin"), "utf8")).toBe(`${START}theirs`);
    expect((await agent.click("#ours")).error?.details.effect_state).toBe("none");
  });

  withPerson(
    "takes neither a download from another tab nor one that begins after the person has stepped in",
    async () => {
      const url = rig.site.route("/own/*", ({ path }, response) => void attach(response, path.slice(5)).end(path));
      const other = await rig.browser.openTab(rig.site.page(`<a href="${url}other.txt">Other</a>`));
      const agent = await rig.open(`<button onclick="hit('asked')">Export</button> <a href="${url}same.txt">Same</a>`, {
        show: true,
      });
      const downloading = agent.act({ action: "download", target: "button", output: "export.txt" });
      await rig.site.waitFor("asked");
      await other.evaluate("document.links[0].click()");
      await until(() => leftovers(rig).includes("other.txt"));
      await rig.person.click(await rig.tabOf(agent), "a");

      expect((await downloading).error?.details).toMatchObject({
        reason: "download_undecidable",
        effect_state: "unknown",
      });
      await until(() => leftovers(rig).includes("same.txt"));
      expect(existsSync(join(rig.pillion.cwd, "export.txt"))).toBe(false);
    },
  );

  test.runIf(rig.link === "extension")("leaves alone a download whose address the person is fetching too", async () => {
    const { url, responses } = slowFile(rig, "twin.txt");
    const other = await rig.browser.openTab(rig.site.page(`<a href="${url}">Get</a>`));
    const gate = new Promise<ServerResponse>((resolve) =>
      rig.site.route("/gate", (_request, response) => resolve(response)),
    );
    const agent = await rig.open(`<button onclick="fetch('/gate').then(() => (location = '${url}'))">Get</button>`);
    const downloading = agent.act({ action: "download", target: "button", output: "twin.txt" });
    const held = await gate;
    await other.evaluate("document.links[0].click()");
    (await until(() => responses[0])).end();
    await until(() => leftovers(rig).includes("twin.txt"));
    held.end();
    (await until(() => responses[1])).end();

    expect((await downloading).error?.details).toMatchObject({
      reason: "download_undecidable",
      effect_state: "unknown",
    });
    await until(() => leftovers(rig).join() === "twin (1).txt,twin.txt");
  });

  test.runIf(rig.link === "launch")(
    "sends another session's download to the Downloads folder while it stages its own",
    async () => {
      const [ours, theirs] = [slowFile(rig, "ours.txt"), slowFile(rig, "theirs.txt")];
      const agent = await rig.open(`<a href="${ours.url}">Get</a>`);
      const other = await rig.open(`<a href="${theirs.url}">Get</a>`);
      const downloading = agent.act({ action: "download", target: "a" });
      const response = await until(() => ours.responses[0]);
      succeeded(await other.click("a"));
      (await until(() => theirs.responses[0])).end();
      await until(() => listing(join(userHome, "Downloads")).join() === "theirs.txt");
      response.end("ours");

      succeeded(await downloading);
      expect(saved(rig, "ours.txt")).toBe(`${START}ours`);
      expect(leftovers(rig)).toEqual([]);
    },
  );
}
