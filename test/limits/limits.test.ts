import { readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, afterEach, beforeAll, expect, onTestFinished, test } from "vitest";
import { LIMITS, REVERSE, SNAPSHOTS } from "../../src/protocol/limits.ts";
import { heldRoute } from "../scripts/held.ts";
import { Agent, expectRefusal, inRepo, isRunning, type Reply, succeeded, until, useRig } from "../support/index.ts";
import type { Fields, Json } from "../support/json.ts";

/** Under this cap the daemon dies of input that it takes in before refusing it, and of a buffer that has no bound. */
const rig = useRig("cdp", { env: { NODE_OPTIONS: "--max-old-space-size=64" } });

/** The Node client, which has every tool, and unlike the MCP server is not under the cap. */
let client: { call(tool: string, args?: Fields): Promise<Reply>; close(): Promise<void> };
let pid: number | undefined;

beforeAll(async () => {
  rig.pillion.configure({ file_roots: [rig.pillion.cwd] });
  await rig.cli("daemon", "start");
  pid = await rig.pillion.daemonPid();
  client = await (await import(pathToFileURL(inRepo("dist/client.js")).href)).connect({ home: rig.pillion.home });
});
afterEach(() => expect(isRunning(pid ?? 0), "the daemon lives").toBe(true));
afterAll(() => client.close());

const text = (length: number): string => "x".repeat(length);
const many = <Item>(length: number, item: Item): Item[] => Array(length).fill(item);
const nested = (depth: number): string => "[".repeat(depth) + "]".repeat(depth);
const CONDITION = { target: "p", field: "attribute", attribute: "id", equals: null };

async function open(html: string): Promise<Agent> {
  const agent = await Agent.start(client, { ...rig.startFields, url: rig.site.page(html) });
  onTestFinished(async () => void (await agent.stop()));
  return agent;
}

async function data(agent: Agent, tool: string, fields?: Fields): Promise<Json> {
  return succeeded(await agent.call(tool, fields)).data;
}

async function contextIds(agent: Agent): Promise<Fields> {
  const { context_id, observation_id } = await data(agent, "browser_session", { action: "sync" });
  return { context_id, observation_id };
}

test("the reference gives the meaning of every figure", () => {
  const reference = readFileSync(inRepo(".cache/build/reference.md"), "utf8");
  const rows = reference.slice(reference.indexOf("## Limits")).match(/^\| .* \| [\d,]+ \|.*/gm) ?? [];

  expect(rows.length).toBeGreaterThan(Object.keys(LIMITS).length);
  expect(rows.filter((row) => !row.endsWith(". |"))).toEqual([]);
});

test("input past a limit is refused by name, and the page gets nothing", async () => {
  const big = join(rig.pillion.cwd, "big.bin");
  writeFileSync(big, "");
  truncateSync(big, LIMITS.uploadBytes + 1);
  const agent = await open(`<p>Text</p><input oninput="hit('input')"><button onclick="hit('done')">Done</button>`);
  const interact = (action: string, fields: Fields): [string, Fields] => [
    "browser_interact",
    { action, target: "input", context_id: agent.contextId, ...fields },
  ];
  const click = (fields: Fields) => interact("click", fields);
  const command = (json: string): [string, Fields] => ["browser_execute_js", { command: json, read_only: true }];
  const batchOf = (count: number) => command(JSON.stringify({ cmd: "batch", commands: many(count, { cmd: "tabs" }) }));
  const cases: [reason: string, call: [string, Fields]][] = [
    ["timeout_ms", click({ timeout_ms: LIMITS.timeoutMs + 1 })],
    ["steps", ["browser_interact", { steps: many(LIMITS.steps + 1, { action: "scroll" }) }]],
    ["command", batchOf(LIMITS.commands + 1)],
    ["expect", click({ expect: many(LIMITS.conditions + 1, CONDITION) })],
    ["depends_on", click({ depends_on: many(LIMITS.regions + 1, "p") })],
    ["ignore_urls", ["browser_wait", { type: "network_idle", ignore_urls: many(LIMITS.regions + 1, "a") }]],
    ["target", click({ target: "😀".repeat(LIMITS.targetLength + 1) })],
    ["expect[0].attribute", click({ expect: [{ ...CONDITION, attribute: text(LIMITS.attributeLength + 1) }] })],
    ["expect[0].equals", click({ expect: [{ ...CONDITION, equals: text(LIMITS.valueLength + 1) }] })],
    ["idempotency_key", click({ idempotency_key: text(LIMITS.labelLength + 1) })],
    ["value", interact("fill", { value: text(LIMITS.valueLength + 1) })],
    ["value", interact("type", { value: text(LIMITS.typedLength + 1) })],
    ["values", interact("select", { values: many(LIMITS.listItems + 1, "a") })],
    ["max_chars", ["browser_scan", { max_chars: LIMITS.viewChars + 1 }]],
    ["files", interact("upload", { files: many(LIMITS.uploadFiles + 1, "a") })],
    ["files", interact("upload", { files: [big] })],
    ["output", ["browser_screenshot", { output: text(LIMITS.pathLength + 1) }]],
    ["request_bytes", click({ target: text(LIMITS.requestBytes * 4) })],
    ["request_depth", click({ expect: JSON.parse(nested(LIMITS.requestDepth)) })],
    ["request_depth", command(`{"cmd":"cdp","method":"DOM.getDocument","params":{"depth":${nested(400_000)}}}`)],
    ["request_values", ["browser_interact", { steps: many(2_000_000, {}) }]],
    ["request_values", command(JSON.stringify({ cmd: "batch", commands: many(300_000, {}) }))],
    ["steps", ["browser_interact", { steps: many(LIMITS.requestValues - 100, 0) }]],
    ["script", ["browser_execute_js", { script: text(LIMITS.scriptLength + 1) }]],
    ["note_size", ["browser_run_ops", { action: "record_event", text: text(LIMITS.noteBytes) }]],
    ["limit", ["browser_logs", { limit: LIMITS.listItems + 1 }]],
    ["query", ["js_scripts", { action: "search", query: text(REVERSE.queryLength + 1) }]],
    ["max_chars", ["js_network", { action: "get", request_id: "1", max_chars: REVERSE.bodyChars + 1 }]],
  ];

  for (const [index, [reason, [tool, fields]]] of cases.entries()) {
    const { error } = await client.call(tool, { session: agent.session, ...fields });
    expect.soft(error, `case ${index}`).toMatchObject({ code: "LIMIT_EXCEEDED", details: { reason } });
  }

  succeeded(await agent.click("button"));
  await rig.site.waitFor("done");
  expect(rig.site.hits("input")).toEqual([]);
});

test("one more job, hook or breakpoint than is allowed is refused", async () => {
  const agent = await open(`<script>for (let n = 0; n < 40; n++) window["f" + n] = () => n</script>`);
  const fill = async (limit: number, reason: string, add: (n: number) => Promise<Reply>): Promise<void> => {
    for (let n = 0; n < limit; n++) succeeded(await add(n));
    expectRefusal(await add(limit), "LIMIT_EXCEEDED", reason);
  };
  const withContextIds = async (tool: string, fields: Fields) =>
    agent.call(tool, { ...fields, ...(await contextIds(agent)) });

  await fill(LIMITS.jobs, "jobs", () =>
    withContextIds("browser_job_ops", { action: "start", script: "new Promise(() => {})" }),
  );
  await fill(REVERSE.hooks, "hooks", (n) => withContextIds("js_hooks", { action: "add", name: `f${n}` }));
  await fill(REVERSE.breakpoints, "breakpoints", (n) =>
    agent.call("js_debugger", { action: "break", url: `/${n}`, context_id: agent.contextId }),
  );
});

test("one more session than is allowed is refused, counting those that are still starting", async () => {
  const held = heldRoute(rig.site, "/json/version");
  const start = () => client.call("browser_session", { action: "start", mode: "cdp", cdp_url: rig.site.origin });
  const starting = Array.from({ length: LIMITS.sessions }, start);

  expectRefusal(await start(), "LIMIT_EXCEEDED", "sessions");

  held.release();
  for (const reply of await Promise.all(starting)) expectRefusal(reply, "BROWSER_UNAVAILABLE");
});

test("the oldest snapshot and capture go, and a picture that is too large is cut", async () => {
  const agent = await open(`<body style="margin:0;height:40000px"><button>Go</button>`);
  const shot = { clip: { x: 0, y: 0, width: 20, height: 20 } };
  const { snapshot_id } = await data(agent, "browser_extract");
  const { capture_id } = await data(agent, "browser_screenshot", shot);

  for (let n = 0; n < SNAPSHOTS.perOwner; n++) await agent.read();
  for (let n = 0; n < LIMITS.captures; n++) await data(agent, "browser_screenshot", shot);

  expectRefusal(await agent.call("browser_diff", { from: snapshot_id }), "NOT_FOUND");
  const click = await agent.act({ action: "click", capture_id, x: 5, y: 5, ...(await contextIds(agent)) });
  expect(click.error.details.changed).toEqual(["expired"]);
  // After those pictures, a still page in a background tab draws no frame for this one unless it is made to.
  const strip = {
    full_page: true,
    clip: { x: 0, y: 0, width: 10, height: 40_000 },
    output: join(rig.pillion.cwd, "strip.png"),
  };
  expect(await agent.call("browser_screenshot", strip)).toMatchObject({
    data: { height: LIMITS.savedPictureSide },
    warnings: [expect.stringContaining("For the rest")],
  });
});

test("Markdown of a large page comes whole in parts, and one block past the limit is refused", async () => {
  const agent = await open(`<main id="notes"></main><p id="block"></p><script>
    notes.innerHTML = Array.from({ length: 300 }, (_, n) => "<h1>Note " + n + "</h1><p>" + "word ".repeat(400)).join("") +
      "<table>" + Array.from({ length: 600 }, (_, n) => "<tr><td>Row " + n + "<td>" + "cell".repeat(20)).join("");
    block.textContent = "word ".repeat(${LIMITS.markdownSource / 5})</script>`);
  const first = await data(agent, "browser_scan", { target: "main" });
  const rest = await data(agent, "browser_scan", { cursor: first.cursor, max_chars: 1_000_000 });

  const notes = Array.from({ length: 300 }, (_, n) => `# Note ${n}\n\n${"word ".repeat(400).trim()}`);
  const rows = Array.from({ length: 600 }, (_, n) => `| Row ${n} | ${"cell".repeat(20)} |`);
  const table = rows.toSpliced(1, 0, "| --- | --- |").join("\n");
  expect(first.content + rest.content).toBe([...notes, table].join("\n\n"));
  expect(first.remaining_chars / rest.content.length).toBeCloseTo(1, 1);
  expectRefusal(await agent.call("browser_scan"), "LIMIT_EXCEEDED", "markdown_source");
});

test("a log keeps no more of a long message than it shows", async () => {
  const agent = await open(`<script>for (let n = 0; n < 64; n++) console.log(n + "x".repeat(1e6))</script>`);

  const [entry] = await until(async () => {
    const { entries } = await data(agent, "browser_logs", { query: "63x" });
    return entries.length > 0 && entries;
  });

  expect(entry.text).toHaveLength(LIMITS.logText);
});

test("js-reverse drops its oldest requests, scripts and records, and says so", async () => {
  const agent = await open(`<script>for (let n = 0; n < 6; n++) window["f" + n] = () => n</script>`);
  for (let n = 0; n < 6; n++)
    await data(agent, "js_hooks", { action: "add", name: `f${n}`, limit: 1_000, ...(await contextIds(agent)) });
  const script = `const blob = URL.createObjectURL(new Blob());
    await Promise.all(Array.from({ length: ${REVERSE.requests + 1} }, () => fetch(blob)));
    for (let n = 0; n < ${REVERSE.scripts}; n++) (0, eval)("" + n);
    for (let n = 0; n <= ${REVERSE.records}; n++) window["f" + (n % 6)]()`;

  await data(agent, "browser_execute_js", { script, ...(await contextIds(agent)) });

  expect((await data(agent, "js_network", { action: "list" })).dropped).toBe(1);
  expect((await data(agent, "js_hooks", { action: "read" })).dropped).toBe(1);
  expect((await data(agent, "js_scripts", { action: "list" })).dropped).toBeGreaterThan(0);
});

test("js-reverse shows only so much of a deep stack, a wide scope and a wide object", async () => {
  const names = Array.from({ length: REVERSE.variables + 5 }, (_, n) => `v${n}`);
  const agent = await open(`<script>function deep(n) {
    if (n > 0) return deep(n - 1);
    return wide();
  }
  function wide() {
    var ${names.map((name) => `${name} = 1`)};
    return [${names}];
  }</script>`);
  const debug = (action: string, fields?: Fields) => data(agent, "js_debugger", { action, ...fields });
  await debug("break", { text: "return [v0", context_id: agent.contextId });
  await agent.call("browser_execute_js", { script: `deep(${REVERSE.stackFrames})`, ...(await contextIds(agent)) });

  expect((await debug("stack")).stack).toHaveLength(REVERSE.stackFrames);
  const [local] = (await debug("scopes")).scopes;
  expect([local.variables.length, local.more]).toEqual([REVERSE.variables, expect.stringMatching(/^5 more/)]);
  const shown = JSON.stringify(await debug("evaluate", { expression: `({ ${names} })`, read_only: true }));
  expect(shown.match(/"v\d+"/g)).toHaveLength(REVERSE.variables);
});
