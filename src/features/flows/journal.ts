import { createHash } from "node:crypto";
import { join } from "node:path";
import * as z from "zod";
import { parseUrl } from "../../primitives/urls.ts";
import { invalid } from "../../protocol/errors.ts";
import type { Home } from "../../store/home.ts";
import { NdjsonFile } from "../../store/runs/ndjson.ts";
import type { Flow } from "./format.ts";
import type { Row } from "./rows.ts";
import type { Values } from "./template.ts";

/**
 * What has become of each row that a flow has ever been given. A row is marked `sending` before any step that may save
 * something, so a kill at any moment leaves it `sending` or `done`, and neither is run again. Rows are known by hashes
 * of their values, never by their place in a file.
 */

const rowLine = z.object({
  row: z.string(),
  /** A hash of the names of the parameters that identify it, and one of the value of each parameter. */
  names: z.string(),
  values: z.record(z.string(), z.string()),
  /** `open` takes back an earlier line: nothing was sent after all, or the row is to be run again. */
  state: z.enum(["sending", "done", "open"]),
  at: z.string(),
  read: z.array(z.string()).optional(),
});
const lineSchema = z.union([rowLine, z.object({ output: z.string() })]);

type RowLine = z.output<typeof rowLine>;
export type RowIdentity = Pick<RowLine, "row" | "names" | "values">;

function hash(...parts: unknown[]): string {
  return createHash("sha256").update(JSON.stringify(parts)).digest("hex").slice(0, 24);
}

export class Journal {
  readonly path: string;
  /** How many lines could not be read. */
  readonly damaged: number;
  readonly #flow: Flow;
  readonly #file: NdjsonFile<z.output<typeof lineSchema>>;
  readonly #latest = new Map<string, RowLine>();
  readonly #outputs = new Set<string>();

  /** A flow keeps its journal through any edit but one of its name or its site. */
  constructor(home: Home, flow: Flow) {
    const { origin } = new URL(parseUrl(String(flow.steps[0]?.url)));
    this.path = join(home.dir("flows", "journals"), `${flow.name}-${hash(origin).slice(0, 8)}.ndjson`);
    this.#flow = flow;
    this.#file = new NdjsonFile(this.path, lineSchema);
    const { entries, damaged } = this.#file.read();
    this.damaged = damaged;
    for (const line of entries) {
      if ("row" in line) this.#latest.set(line.row, line);
      else this.#outputs.add(line.output);
    }
  }

  /** Rows with the same values are told apart by counting them, unless the flow has a `key`. */
  identify(rows: Row[]): RowIdentity[] {
    const { key, params } = this.#flow;
    const identifying = (key ?? params).toSorted();
    const names = hash(identifying);
    const numbers = new Map<string, number[]>();
    const underOtherNames = [...this.#latest.values()].filter((line) => line.names !== names && line.state !== "open");
    return rows.map(({ number, values: given }) => {
      const values = Object.fromEntries(params.map((name) => [name, hash(given[name]?.trim().normalize())]));
      const id = hash(
        names,
        identifying.map((name) => values[name]),
      );
      const same = [...(numbers.get(id) ?? []), number];
      numbers.set(id, same);
      if (key && same.length > 1) throw invalid("rows", `Rows ${same.join(" and ")} have the same ${key.join(", ")}.`);
      const identity = { row: `${id}-${same.length}`, names, values };
      if (this.latest(identity).state !== "open") return identity;
      // An edit of the flow may have renamed, added or removed parameters since the row was run.
      const likenesses = underOtherNames.map((line) => likeness(line.values, values, key ?? params));
      const earlier = likenesses.indexOf("same");
      if (earlier >= 0) return underOtherNames.splice(earlier, 1)[0] ?? identity;
      if (likenesses.includes("reordered")) this.#latest.set(identity.row, { ...identity, state: "sending", at: "" });
      return identity;
    });
  }

  latest({ row }: RowIdentity): Pick<RowLine, "state" | "read"> {
    return this.#latest.get(row) ?? { state: "open" };
  }

  /** Once this returns, the line survives a kill, and for `sending` a loss of power too. */
  mark(identity: RowIdentity, state: RowLine["state"], read: string[] = []): void {
    if (this.latest(identity).state === state && state !== "done") return;
    const { row, names, values } = identity;
    const line = { row, names, values, state, at: new Date().toISOString(), ...(read.length > 0 && { read }) };
    this.#file.append(line, { flush: state === "sending" });
    this.#latest.set(row, line);
  }

  /** A later run may replace the report that an earlier one wrote, and no other file. */
  wrote(output: string): boolean {
    return this.#outputs.has(output);
  }

  noteOutput(output: string): void {
    if (!this.wrote(output)) this.#file.append({ output });
  }
}

/**
 * Compares an earlier row with one of today's flow, in the parameters that identify a row today. Those that have kept
 * their names must be equal. The others may have been renamed, and are compared in their order. In another order they
 * may be the same row or, as with a transfer the other way, a new one.
 */
function likeness(earlier: Values, now: Values, identifying: string[]): "same" | "reordered" | "other" {
  const kept = identifying.filter((name) => Object.hasOwn(earlier, name));
  if (kept.some((name) => earlier[name] !== now[name])) return "other";
  const gone = Object.entries(earlier).flatMap(([name, value]) => (Object.hasOwn(now, name) ? [] : value));
  const added = identifying.filter((name) => !kept.includes(name)).map((name) => now[name] ?? "");
  const [shorter, longer] = gone.length < added.length ? [gone, added] : [added, gone];
  if (kept.length + shorter.length === 0) return "other";
  if (isSubsequence(shorter, longer)) return "same";
  return isSubsequence(shorter.toSorted(), longer.toSorted()) ? "reordered" : "other";
}

function isSubsequence(part: string[], whole: string[]): boolean {
  return whole.reduce((found, value) => found + Number(value === part[found]), 0) === part.length;
}
