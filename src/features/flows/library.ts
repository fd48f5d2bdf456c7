import { existsSync, readdirSync } from "node:fs";
import { readFile } from "node:fs/promises";
import type { CallContext } from "../../core/gate/call-context.ts";
import { unknownName } from "../../primitives/near-match.ts";
import { advice, field, tool } from "../../protocol/advice.ts";
import { remoteClientOf } from "../../protocol/clients.ts";
import { invalid, messageOf, PillionError } from "../../protocol/errors.ts";
import { replaceFile } from "../../store/disk.ts";
import { Home } from "../../store/home.ts";
import { readJsonSource } from "../../store/json-file.ts";
import { fileRoots } from "../files/index.ts";
import { type Flow, flowName, formatFlow, naming, parseFlow } from "./format.ts";
import { parseRows, type Row } from "./rows.ts";

/** Flow files: those saved by name in the home's `flows` folder, and any other under the file roots. */

const MAX_FILE_BYTES = 32 * 1024 * 1024;

export interface StoredFlow {
  flow: Flow;
  path: string;
}

/** A remote client has flows and journals of its own, as they hold values that were entered and read. */
export function flowsHome({ runtime: { home }, client }: CallContext): Home {
  const remote = remoteClientOf(client.id);
  return remote ? new Home(home.dir("flows", "remote", remote.id)) : home;
}

function pathOf(home: Home, name: string): string {
  return home.path("flows", `${name}.json`);
}

function savedNames(home: Home): string[] {
  const files = existsSync(home.path("flows")) ? readdirSync(home.path("flows")) : [];
  return files.flatMap((file) => /^(.+)\.json$/.exec(file)?.[1] ?? []).sort();
}

function readFlow(path: string): StoredFlow {
  const json = readJsonSource(path)?.json;
  return { flow: naming(path, () => parseFlow(json)), path };
}

/** A copy that kept the original's name would share its journal, and skip the rows that the original has done. */
function readSaved(home: Home, name: string): StoredFlow {
  const stored = readFlow(pathOf(home, name));
  if (stored.flow.name === name) return stored;
  throw invalid(
    "flow",
    `${stored.path} has the name ${stored.flow.name} inside. Make that ${name}, or rename the file.`,
  );
}

async function allowedFile(call: CallContext, given: string, field: string): Promise<string> {
  const { path, bytes } = await fileRoots(call).source(given, field);
  if (bytes <= MAX_FILE_BYTES) return path;
  throw new PillionError("LIMIT_EXCEEDED", `${path} is larger than ${MAX_FILE_BYTES / 2 ** 20} MiB.`, {
    reason: field,
  });
}

export async function findFlow(call: CallContext, nameOrPath: string): Promise<StoredFlow> {
  const home = flowsHome(call);
  const names = savedNames(home);
  const saved = names.find((name) => name === nameOrPath || pathOf(home, name) === nameOrPath);
  if (saved) return readSaved(home, saved);
  if (!flowName.safeParse(nameOrPath).success) return readFlow(await allowedFile(call, nameOrPath, "flow"));
  throw new PillionError("NOT_FOUND", unknownName("flow", nameOrPath, names), {
    reason: "flow",
    recovery: advice`Use a name from ${tool("browser_flow", "list")}, or the path of a .json file.`,
  });
}

export async function readRows(
  call: CallContext,
  given: string,
  { params }: Flow,
): Promise<{ rows: Row[]; path: string }> {
  const path = await allowedFile(call, given, "rows");
  const rows = await parseRows(await readFile(path), params).catch((error: unknown) =>
    naming(path, () => {
      throw error;
    }),
  );
  return { rows, path };
}

export function listFlows(home: Home): { name: string; params?: string[]; description?: string; problem?: string }[] {
  return savedNames(home).map((name) => {
    try {
      const { params, description } = readSaved(home, name).flow;
      return { name, params, ...(description && { description }) };
    } catch (error) {
      return { name, problem: messageOf(error) };
    }
  });
}

export function isSaved(home: Home, name: string): boolean {
  return existsSync(pathOf(home, name));
}

/** A flow may have been edited by hand, so it is not replaced unasked. */
export function requireFreeName(home: Home, name: string): void {
  if (!isSaved(home, name)) return;
  throw invalid("name", `A flow named ${name} exists already.`).with({
    recovery: advice`Choose another ${field("name")}, or pass ${field("overwrite", true)}.`,
  });
}

/** The name itself if it is free, and else that name with a number. */
export function freeName(home: Home, wanted: string): string {
  let name = wanted;
  for (let number = 2; isSaved(home, name); number++) name = `${wanted}-${number}`;
  return name;
}

export async function saveFlow(home: Home, flow: Flow, name: string = flow.name): Promise<StoredFlow> {
  home.dir("flows");
  await replaceFile(pathOf(home, name), formatFlow(flow));
  return { flow, path: pathOf(home, name) };
}
