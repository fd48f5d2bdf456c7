import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Fields } from "../test/support/json.ts";
import { succeeded } from "../test/support/mcp.ts";
import { WHOLE_PAGE } from "./adapters/pillion.ts";
import { load } from "./loading.ts";
import { each, orderId, range } from "./pages.ts";
import { TASK_WORKLOADS } from "./task-workloads.ts";
import { FILES, rewrite, TABLES, timed, type Workload } from "./workload.ts";

const QUIET_MS = 50;
/** A page that has a script and shows nothing would be waited for, as an application that is starting. */
const HEADING = "<h1>Scripts</h1>";

/** A call about the last row of the table. */
function onTable(tool: string, fields: (lastOrder: string) => Fields, echoes = false): Workload["prepare"] {
  return async (rows, agent) => {
    const last = orderId(rows - 1);
    return () => timed(() => agent.call(tool, fields(last)), echoes ? last : "");
  };
}

const diff: Workload["prepare"] = async (_rows, agent, on) => {
  await agent.read(WHOLE_PAGE);
  return async () => timed(() => agent.call("browser_diff"), await rewrite(on, agent, "h1"));
};

const scan: Workload["prepare"] = async (sections, agent, on) => {
  const prose = "The engine weaves <em>algebraic patterns</em>, just as the loom weaves flowers and leaves. ".repeat(5);
  const body = each(range(sections), (index) => `<h2>Note ${index}</h2><p>${prose}<a href="/${index}">More</a></p>`);
  await load(on.site, agent, `<title>Notes</title><article>${body}</article>`);
  return async () => timed(() => agent.call("browser_scan"), await rewrite(on, agent, "em"));
};

const logs: Workload["prepare"] = async (count, agent, on) => {
  await load(
    on.site,
    agent,
    `${HEADING}<script>for (let n = 1; n <= ${count}; n++) console.log("Message", n)</script>`,
  );
  const query = `Message ${count}`;
  return () => timed(() => agent.call("browser_logs", { query }), query);
};

const upload: Workload["prepare"] = async (kilobytes, agent, { site, pillion }) => {
  const file = join(pillion.cwd, "upload.bin");
  writeFileSync(file, randomBytes(kilobytes * 1_000));
  const report = "this.files[0].arrayBuffer().then((bytes) => { this.value = ''; hit('file', bytes.byteLength) })";
  await load(site, agent, `<input type="file" onchange="${report}">`);
  return async () => {
    site.forget();
    const ms = await timed(() => agent.act({ action: "upload", target: "input", files: [file] }));
    assert.equal(await site.waitFor("file"), kilobytes * 1_000);
    return ms;
  };
};

const download: Workload["prepare"] = async (kilobytes, agent, { site, pillion }) => {
  const content = randomBytes(kilobytes * 1_000);
  const headers = { "content-type": "application/octet-stream", "content-disposition": "attachment; filename=a.bin" };
  const url = site.route("/file", (_, response) => void response.writeHead(200, headers).end(content));
  await load(site, agent, `<a href="${url}">Export</a>`);
  const output = join(pillion.cwd, "download.bin");
  return async () => {
    const ms = await timed(() => agent.act({ action: "download", target: "a", output }));
    assert(readFileSync(output).equals(content), "The saved file differs.");
    rmSync(output);
    return ms;
  };
};

const job: Workload["prepare"] = async (rows, agent) => {
  const script = `[...document.querySelectorAll("td:first-child")].at(-1).textContent`;
  async function startAndCollect() {
    const contextIds = { context_id: agent.contextId, observation_id: agent.observationId };
    const { job_id } = succeeded(await agent.call("browser_job_ops", { action: "start", script, ...contextIds })).data;
    return agent.call("browser_job_ops", { action: "result", job_id, timeout_ms: 30_000 });
  }
  return async () => {
    succeeded(await agent.sync());
    return timed(startAndCollect, orderId(rows - 1));
  };
};

const search: Workload["prepare"] = async (count, agent, { site }) => {
  const source = each(range(count), (index) => `function step${index}(a,b){return a*${index}+b}`);
  const url = site.route(`/bundle-${count}.js`, (_, response) => void response.end(source));
  await load(site, agent, `${HEADING}<script src="${url}"></script>`);
  return () =>
    timed(() => agent.call("js_scripts", { action: "search", query: `step${count - 1}(` }), `a*${count - 1}`);
};

const requests: Workload["prepare"] = async (count, agent, { site }) => {
  const url = site.route("/item/*", (_, response) => void response.end("{}"));
  // js-reverse keeps details only once it has been used on a tab.
  succeeded(await agent.call("js_network", { action: "list" }));
  const fetchAll = `for (let n = 1; n <= ${count}; n++) await (await fetch("${url}" + n)).text()`;
  await load(site, agent, `${HEADING}<script type="module">${fetchAll}; hit("fetched")</script>`);
  await site.waitFor("fetched");
  return () => timed(() => agent.call("js_network", { action: "list" }), `/item/${count}`);
};

const query = onTable("browser_extract", (last) => ({ query: last }), true);
const text = onTable("browser_wait", (last) => ({ type: "text", text: last }));
const selector = onTable("browser_wait", () => ({ type: "selector", selector: "tbody tr:last-child button" }));
const quiet = (type: string) => onTable("browser_wait", () => ({ type, quiet_ms: QUIET_MS }));

export const WORKLOADS: Workload[] = [
  { name: "diff", title: "Diff after one change", ...TABLES, prepare: diff },
  { name: "scan", title: "Scan as Markdown", sizes: [5, 500, 5_000], unit: "sections", prepare: scan },
  { name: "query", title: "Query for the last row", ...TABLES, prepare: query },
  { name: "wait-text", title: "Wait for text that is there", ...TABLES, prepare: text },
  { name: "wait-selector", title: "Wait for a selector that is there", ...TABLES, prepare: selector },
  { name: "wait-dom", title: `Wait for ${QUIET_MS} ms of quiet DOM`, ...TABLES, prepare: quiet("dom_stable") },
  { name: "wait-network", title: `Wait for ${QUIET_MS} ms of idle network`, ...TABLES, prepare: quiet("network_idle") },
  { name: "logs", title: "Search the logs", sizes: [10, 1_000], unit: "messages", prepare: logs },
  { name: "upload", title: "Upload", ...FILES, prepare: upload },
  { name: "download", title: "Download", ...FILES, prepare: download },
  { name: "job", title: "Start a job and collect it (2 calls)", ...TABLES, prepare: job },
  { name: "js-search", title: "Search scripts", sizes: [50, 50_000], unit: "functions", prepare: search },
  { name: "js-network", title: "List requests", sizes: [5, 300], unit: "requests", prepare: requests },
  ...TASK_WORKLOADS,
];
