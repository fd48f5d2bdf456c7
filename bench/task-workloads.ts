import assert from "node:assert/strict";
import { randomBytes, randomUUID } from "node:crypto";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { Agent } from "../test/support/agent.ts";
import type { Json } from "../test/support/json.ts";
import { succeeded } from "../test/support/mcp.ts";
import { pdfOf } from "../test/support/pdf.ts";
import type { Rig } from "../test/support/rig.ts";
import { WHOLE_PAGE } from "./adapters/pillion.ts";
import { load } from "./loading.ts";
import { each, orderId, range } from "./pages.ts";
import { FILES, rewrite, TABLES, timed, type Workload } from "./workload.ts";

/** The workloads that act on a page, or take data out of it. */

const LAST_BUTTON = "tbody tr:last-child button";

async function inPage(on: Rig, agent: Agent, expression: string): Promise<Json> {
  return (await on.tabOf(agent)).evaluate(expression);
}

/** Times a click, which must reach the row of this order. */
async function timedClick(on: Rig, agent: Agent, order: string, fields: object): Promise<number> {
  const ms = await timed(() => agent.act({ action: "click", ...fields }));
  assert.deepEqual(await inPage(on, agent, "record.splice(0)"), [order]);
  return ms;
}

const words: Workload["prepare"] = async (rows, agent, on) => {
  const last = orderId(rows - 1);
  await agent.read({ query: last });
  return () => timedClick(on, agent, last, { target: `button "Open" in "${last}"` });
};

const asSeen: Workload["prepare"] = async (rows, agent, on) => {
  await agent.read(WHOLE_PAGE);
  const target = agent.refs("button", "Open").at(-1);
  return async () => {
    await rewrite(on, agent, "tbody td:nth-child(3)");
    return timedClick(on, agent, orderId(rows - 1), { target });
  };
};

const point: Workload["prepare"] = async (rows, agent, on) => {
  const button = `document.querySelector("${LAST_BUTTON}")`;
  const box = await inPage(on, agent, `${button}.scrollIntoView(), ${button}.getBoundingClientRect().toJSON()`);
  await agent.read();
  const { capture_id, width } = succeeded(await agent.call("browser_screenshot")).data;
  const scale = width / (await inPage(on, agent, "innerWidth"));
  const [x, y] = [box.x + box.width / 2, box.y + box.height / 2].map((css) => Math.round(css * scale));
  return () => timedClick(on, agent, orderId(rows - 1), { capture_id, x, y });
};

const steps: Workload["prepare"] = async (count, agent, on) => {
  await load(
    on.site,
    agent,
    `<form>${each(range(count), (index) => `<p><label>Part ${index} <input></label>`)}</form>`,
  );
  await agent.read();
  return async () => {
    const value = `Lot ${randomBytes(2).readUInt16BE()}`;
    const fills = range(count).map((index) => ({ action: "fill", target: `textbox "Part ${index}"`, value }));
    const ms = await timed(() => agent.act({ steps: fills }));
    const values = await inPage(on, agent, "[...document.forms[0]].map(({ value }) => value)");
    assert.deepEqual(values, Array(count).fill(value));
    return ms;
  };
};

const typing: Workload["prepare"] = async (length, agent, on) => {
  await load(on.site, agent, `<label>Note <input id="note"></label>`);
  const value = "weaving-".repeat(length).slice(0, length);
  return async () => {
    await inPage(on, agent, `note.value = ""`);
    await agent.read();
    const ms = await timed(() => agent.act({ action: "type", target: "#note", value }));
    assert.equal(await inPage(on, agent, "note.value"), value);
    return ms;
  };
};

const editor: Workload["prepare"] = async (lines, agent, on) => {
  await load(on.site, agent, `<div id="editor" contenteditable aria-label="Notes"></div>`);
  return async () => {
    await inPage(on, agent, "editor.replaceChildren()");
    await agent.read();
    const value = range(lines)
      .map((index) => `Line ${index}: the engine weaves algebraic patterns.`)
      .join("\n");
    const ms = await timed(() => agent.fill("#editor", value));
    assert.equal((await inPage(on, agent, "editor.innerText")).trim(), value);
    return ms;
  };
};

const drag: Workload["prepare"] = async (count, agent, on) => {
  const cards = each(range(count), (index) => `<li draggable="true" style="padding: 8px">Card ${index}</li>`);
  const html = `<script>const record = []; let dragged;</script>
    <p style="padding: 24px" ondragover="event.preventDefault()" ondrop="record.push(dragged)">Archive</p>
    <ul ondragstart="dragged = event.target.textContent">${cards}</ul>`;
  await load(on.site, agent, html);
  await agent.read();
  return async () => {
    const ms = await timed(() => agent.act({ action: "drag", target: '"Card 4"', to: '"Archive"' }));
    assert.deepEqual(await inPage(on, agent, "record.splice(0)"), ["Card 4"]);
    return ms;
  };
};

const scanRows: Workload["prepare"] = async (_rows, agent, on) => async () =>
  timed(() => agent.call("browser_scan", { format: "rows" }), await rewrite(on, agent, "td + td"));

const exportRows: Workload["prepare"] = async (rows, agent, { pillion }) => {
  const output = join(pillion.cwd, "orders.csv");
  return async () => {
    const ms = await timed(() => agent.act({ action: "export_rows", output }));
    assert.deepEqual(readFileSync(output, "utf8").match(/ORD-\d+/g), range(rows).map(orderId));
    rmSync(output);
    return ms;
  };
};

const pdf: Workload["prepare"] = async (count, agent, { site }) => {
  const pages = range(count).map((page) => range(30).map((line) => `Page ${page}, line ${line}: the loom weaves.`));
  await load(site, agent, "<h1>Reports</h1>");
  return () => {
    // Each round has a file of its own, so that no answer can come from the round before.
    const name = randomUUID().slice(0, 8);
    const file = pdfOf(...pages.map((lines) => [`Report ${name}`, ...lines]));
    const headers = { "content-type": "application/pdf" };
    const url = site.route(`/${name}.pdf`, (_, response) => void response.writeHead(200, headers).end(file));
    return timed(() => agent.call("browser_scan", { url }), `Report ${name}`);
  };
};

const fetchFile: Workload["prepare"] = async (kilobytes, agent, { site, pillion }) => {
  const content = randomBytes(kilobytes * 1_000);
  const headers = { "content-type": "application/octet-stream" };
  const url = site.route("/data.bin", (_, response) => void response.writeHead(200, headers).end(content));
  await load(site, agent, "<h1>Files</h1>");
  const output = join(pillion.cwd, "data.bin");
  return async () => {
    const ms = await timed(() => agent.act({ action: "download", url, output }));
    assert(readFileSync(output).equals(content), "The saved file differs.");
    rmSync(output);
    return ms;
  };
};

export const TASK_WORKLOADS: Workload[] = [
  { name: "words", title: "Click by words in the last row", ...TABLES, prepare: words },
  { name: "as-seen", title: "Click after another row has changed", ...TABLES, prepare: asSeen },
  { name: "point", title: "Click at a point of a screenshot", ...TABLES, prepare: point },
  { name: "steps", title: "Fill by words, as steps", sizes: [5, 30], unit: "fields", prepare: steps },
  { name: "type", title: "Type", sizes: [5, 50], unit: "keys", prepare: typing },
  { name: "editor", title: "Fill an editor", sizes: [10, 1_000], unit: "lines", prepare: editor },
  { name: "drag", title: "Drag and drop", sizes: [10, 2_000], unit: "cards", prepare: drag },
  { name: "rows", title: "Scan as rows", ...TABLES, prepare: scanRows },
  { name: "export", title: "Export rows", ...TABLES, prepare: exportRows },
  { name: "pdf", title: "Read a PDF", sizes: [2, 500], unit: "pages", prepare: pdf },
  { name: "fetch", title: "Download by address", ...FILES, prepare: fetchFile },
];
