import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PNG } from "pngjs";
import { beforeAll, expect, test } from "vitest";
import { type Agent, expectRefusal, succeeded, until } from "../support/index.ts";
import { ENCRYPTED_PDF, pdfOf, pdfOfStreams, SCANNED_PDF } from "../support/pdf.ts";
import { eachPlace, navigate } from "./places.ts";

const INVOICE = pdfOf(["Invoice total 4711"]);
const LINES = Array.from({ length: 30 }, (_, line) => `Clause ${line + 1} binds both parties.`);
const CONTRACT = pdfOf(...Array.from({ length: 300 }, (_, page) => [`Section ${page + 1}`, ...LINES]));

const scan = (agent: Agent, fields = {}) => agent.call("browser_scan", fields);

eachPlace(({ rig, open }) => {
  const serve = (path: string, type: string, body: string | Buffer, headers = {}) =>
    rig.site.route(
      path,
      (_request, response) => void response.writeHead(200, { "content-type": type, ...headers }).end(body),
    );
  const requests = (path: string) => rig.site.received.filter((each) => each.path === path).map(({ method }) => method);
  const saved = async (agent: Agent, fields: object) =>
    readFileSync(succeeded(await agent.act({ action: "download", timeout_ms: 8_000, ...fields })).data.file.path);

  beforeAll(() => {
    serve("/invoice.pdf", "application/pdf", INVOICE);
    serve("/data.csv", "text/csv", "name,town\nKim,Köln\n");
    serve("/data.json", "application/json", '{"total":4711}');
  });

  test("a PDF is read, pictured and saved as a page, and the tab goes on", async () => {
    const agent = await open(`<h1>Start</h1><a href="/invoice.pdf">Invoice</a>`);
    expect(succeeded(await agent.click("a")).data.sync.limitations.join()).toMatch(/PDF.*browser_scan/);

    expect(succeeded(await scan(agent)).data.content).toBe("--- Page 1 of 1 ---\nInvoice total 4711");
    expect(succeeded(await agent.call("browser_screenshot")).images).toHaveLength(1);
    expect(await saved(agent, {})).toEqual(INVOICE);
    expect(succeeded(await navigate(agent, "back")).data.view).toContain("Start");
    expect((await rig.open(`${rig.site.origin}/invoice.pdf`)).started.data.limitations.join()).toContain("PDF");
  });

  test("a PDF in a frame, a blob or behind a link is read, and the page keeps its refs", async () => {
    const agent = await open(`<h1>Review</h1><a id="pdf" href="/invoice.pdf">Invoice</a>
      <button onclick="document.body.insertAdjacentHTML('beforeend', '<iframe src=/invoice.pdf></iframe>')">Preview</button>
      <button onclick="fetch('/invoice.pdf').then((got) => got.blob()).then((blob) => {
        document.body.append(Object.assign(document.createElement('embed'), { src: window.URL.createObjectURL(blob) }))
      })">Blob</button><button onclick="hit('approved', event.isTrusted)">Approve</button>`);
    expect(succeeded(await scan(agent, { target: "#pdf" })).data.content).toContain("4711");
    succeeded(await agent.click(agent.ref("button", "Preview")));
    await until(async () => /Review.*4711/s.test(succeeded(await scan(agent)).data.content));
    succeeded(await agent.click(agent.ref("button", "Blob")));
    await until(async () => succeeded(await scan(agent, { target: "embed" })).data.content.includes("4711"));
    expect(await saved(agent, { target: "iframe" })).toEqual(INVOICE);

    succeeded(await agent.click(agent.ref("button", "Approve")));
    expect(await rig.site.waitFor("approved")).toBe(true);
  });

  test("download saves what the browser would show, with one request where it can", async () => {
    const agent = await open(`<a id="pdf" href="/invoice.pdf">a</a> <a id="json" href="/data.json">b</a>
      <form method="post" action="/invoice.pdf"><button id="post">c</button></form>
      <a id="tab" href="/invoice.pdf" target="_blank">d</a><button id="blob" onclick="fetch('/invoice.pdf')
        .then((got) => got.blob()).then((blob) => window.open(window.URL.createObjectURL(blob)))">e</button>`);
    const { url } = agent;
    for (const target of ["#pdf", "#post"]) expect(await saved(agent, { target }), target).toEqual(INVOICE);
    expect(requests("/invoice.pdf")).toEqual(["GET", "POST"]);
    expect(String(await saved(agent, { target: "#json" }))).toBe('{"total":4711}');
    for (const target of ["#tab", "#blob"]) expect(await saved(agent, { target }), target).toEqual(INVOICE);
    expect(agent.url).toBe(url);
  });

  test("300 pages behind a login are read page by page within the budget, and one is pictured", async () => {
    const url = rig.site.route("/contract", ({ headers }, response) => {
      if (headers.cookie?.includes("user=kim"))
        response.writeHead(200, { "content-type": "application/pdf" }).end(CONTRACT);
      else response.writeHead(403).end();
    });
    const agent = await open(
      `<script>document.cookie = "user=kim; path=/; samesite=strict"</script><a href="${url}">Read</a>`,
    );
    succeeded(await agent.click("a"));
    let text = "";
    let cursor: string | undefined;
    do {
      const { data } = succeeded(await scan(agent, { cursor }));
      expect(data.content.length).toBeLessThanOrEqual(12_000);
      text += data.content;
      cursor = data.cursor;
    } while (cursor);
    expect(text.match(/Section \d+/g)).toEqual(Array.from({ length: 300 }, (_, page) => `Section ${page + 1}`));

    expect(succeeded(await scan(agent, { page: 217 })).data.content).toMatch(/^--- Page 217 of 300 ---\nSection 217\n/);
    expect(succeeded(await agent.call("browser_screenshot", { page: 217 })).data).toMatchObject({
      pages: 300,
      height: 1_500,
    });
    expectRefusal(await scan(agent, { page: 301 }), "INVALID_ARGUMENT", "page");
    expect(requests("/contract").length).toBeLessThanOrEqual(2);
  });

  test("a PDF that answered a POST is not requested again", async () => {
    const agent = await open(`<form method="post" action="/invoice.pdf"><button>Issue</button></form>`);
    succeeded(await agent.click("button"));
    for (const reply of [await scan(agent), await agent.act({ action: "download" })])
      expectRefusal(reply, "ACTION_FAILED", "posted_file");
    expect(requests("/invoice.pdf")).toEqual(["POST"]);
  });

  test("a scanned, encrypted, damaged or endless PDF gets a message that says so", async () => {
    const agent = await open("<h1>Files</h1>");
    const read = (name: string, body: Buffer | string) =>
      scan(agent, { url: serve(`/${name}.pdf`, "application/pdf", body) });
    expect((await read("locked", ENCRYPTED_PDF)).error.message).toContain("encrypted");
    expect((await read("broken", INVOICE.subarray(0, 40))).error.message).toContain("damaged");

    const bomb = read("bomb", pdfOfStreams([Buffer.alloc(120e6, "BT/F 9 Tf(x)Tj ET ")]));
    await until(() => requests("/bomb.pdf").length > 0);
    succeeded(await agent.sync({ timeout_ms: 3_000 }));
    expectRefusal(await bomb, "LIMIT_EXCEEDED", "file");

    expect(succeeded(await read("scanned", SCANNED_PDF)).data.limitations.join()).toContain("scanned");
    succeeded(await agent.goto(`${rig.site.origin}/scanned.pdf`));
    const { artifacts } = succeeded(await agent.call("browser_screenshot", { output: "scan.png", overwrite: true }));
    expect([...PNG.sync.read(readFileSync(artifacts[0].path)).data.subarray(0, 3)]).toEqual([255, 0, 0]);
  }, 60_000);

  test("a CSV or JSON address is read or saved, and a failure is named", async () => {
    const agent = await open(`<a href="/data.csv">CSV</a>`);
    const { origin } = rig.site;
    expect(succeeded(await scan(agent, { target: "a" })).data.content).toBe("name,town\nKim,Köln\n");
    expect(succeeded(await scan(agent, { url: `${origin}/data.json` })).data.content).toBe('{"total":4711}');
    expect(String(await saved(agent, { url: `${origin}/data.csv`, output: "towns/" }))).toContain("Köln");
    expect(String(readFileSync(join(rig.pillion.cwd, "towns/data.csv")))).toContain("Köln");
    rmSync(join(rig.pillion.cwd, "towns"), { recursive: true });

    const sly = serve("/sly", "text/plain", "x", { "content-disposition": 'attachment; filename="../.profile"' });
    expect(succeeded(await agent.act({ action: "download", url: sly })).data.file.path).toMatch(/\/_[^/]*\.profile$/);
    expect((await agent.act({ action: "download", url: `${origin}/missing` })).error.details.status).toBe(404);
    succeeded(await agent.sync());
    expectRefusal(await agent.act({ action: "download", url: "file:///etc/hostname" }), "INVALID_ARGUMENT", "url");
    expect(succeeded(await agent.goto(`${origin}/data.json`)).data.view).toContain("4711");
    const { tabs } = succeeded(await agent.call("browser_tab_lifecycle", { action: "list" })).data;
    expect(tabs.filter(({ url }: { url: string }) => /csv|sly|missing/.test(url))).toEqual([]);
  });

  test("a download behind a dialog is saved by the answer", async () => {
    const agent = await open(`<a href="/data.csv" onclick="return confirm('Export all?')">Export</a>`);
    const asked = await agent.act({ action: "download", target: "a", output: "all.csv", overwrite: true });
    expectRefusal(asked, "DIALOG_OPEN", "confirm", "committed");
    const { file } = succeeded(await agent.act({ action: "dialog", accept: true })).data;
    expect([file.path, readFileSync(file.path, "utf8")]).toEqual([
      join(rig.pillion.cwd, "all.csv"),
      expect.stringContaining("Kim"),
    ]);
  });

  test("a download is kept when its name is taken or its folder is gone", async () => {
    const folder = join(rig.pillion.cwd, "inbox");
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    writeFileSync(join(folder, "data.csv"), "old");
    rig.site.route("/spoiler", (_request, response) => {
      rmSync(folder, { recursive: true });
      writeFileSync(folder, "a file in the folder's place");
      response.writeHead(200, { "content-disposition": "attachment; filename=late.csv" }).end("late");
    });
    const agent = await open(`<a id="a" href="/data.csv">a</a> <a id="b" href="/spoiler">b</a>`);
    expect(String(await saved(agent, { target: "#a", output: "inbox" }))).toContain("Kim");
    expect(["data.csv", "data (1).csv"].map((name) => readFileSync(join(folder, name), "utf8").slice(0, 3))).toEqual([
      "old",
      "nam",
    ]);
    expect(String(await saved(agent, { target: "#b", output: "inbox" }))).toBe("late");
  });

  test("a download that a click or a navigation causes is reported with its path", async () => {
    const agent = await open(`<a id="here" href="/data.csv">a</a> <a id="tab" href="/data.csv" target="_blank">b</a>
      <button onclick="setTimeout(() => here.click(), 1500)">Later</button>`);
    const replies = [
      await agent.click("#here"),
      await agent.click("#tab"),
      await agent.goto(`${rig.site.origin}/data.csv`),
    ];
    succeeded(await agent.click("button"));
    replies.push(await until(async () => ((reply) => reply.data.download && reply)(await agent.sync())));
    const paths = replies.map((reply) => succeeded(reply).data.download?.path);
    expect(new Set(paths).size, JSON.stringify(replies.map(({ data }) => data.download))).toBe(4);
    for (const path of paths) expect(readFileSync(path, "utf8")).toContain("Kim");
  });
});
