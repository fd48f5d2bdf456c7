import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import type { Agent } from "../test/support/agent.ts";
import { type Reply, succeeded } from "../test/support/mcp.ts";
import type { Rig } from "../test/support/rig.ts";
import { longTable } from "./pages.ts";
import type { Named } from "./section.ts";
import { type Sample, stopwatch } from "./timing.ts";

/** A row of the `interfaces` section. */
export interface Workload extends Named {
  sizes: number[];
  unit: string;
  /** A page that is loaded beforehand, once for all the workloads that have it. */
  page?(size: number): string;
  /** Sets the page up, and returns a round that throws unless the work was really done. */
  prepare(size: number, agent: Agent, on: Rig): Promise<Sample>;
}

type Input = Pick<Workload, "sizes" | "unit" | "page">;

/** It notes the order of each row that is clicked, and sends no request that an action would wait for. */
const NOTE_CLICKS = `<script>
  const record = [];
  addEventListener("click", ({ target }) => record.push(target.closest("tr").cells[0].textContent));
</script>`;

export const TABLES: Input = { sizes: [40, 5_000], unit: "rows", page: (rows) => NOTE_CLICKS + longTable(rows).html };
export const FILES: Input = { sizes: [1, 10_000], unit: "kB" };

/** Times a call that must succeed with `proof` in its data. */
export async function timed(call: () => Promise<Reply>, proof = ""): Promise<number> {
  const [ms, reply] = await stopwatch(call);
  const data = JSON.stringify(succeeded(reply).data);
  assert(data.includes(proof), `${proof} is not in ${data}`);
  return ms;
}

/** Gives a node new text without Pillion, so that no answer can come from the round before. */
export async function rewrite(on: Rig, agent: Agent, selector: string): Promise<string> {
  const text = randomUUID();
  // The browser's own layout after the write is no cost of the next call.
  const drawn = "new Promise((done) => { requestAnimationFrame(() => setTimeout(done)); setTimeout(done, 200) })";
  await (await on.tabOf(agent)).evaluate(`document.querySelector("${selector}").textContent = "${text}"; ${drawn}`);
  return text;
}
