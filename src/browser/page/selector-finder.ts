import { readFile } from "node:fs/promises";
import { join } from "node:path";
import type { Deadline } from "../../primitives/deadline.ts";
import type { PageDocument } from "./document.ts";

const loaded = new WeakSet<PageDocument>();

/** Sends a document's kernel the library that finds short selectors (`src/injected/finder.ts`), unless it has it. */
export async function loadSelectorFinder(document: PageDocument, deadline: Deadline): Promise<void> {
  if (loaded.has(document)) return;
  const expression = await readFile(join(import.meta.dirname, "page", "finder.js"), "utf8");
  const uniqueContextId = document.world.uniqueId;
  await document.whileResponsive(
    () => document.session.send("Runtime.evaluate", { expression, uniqueContextId }),
    deadline,
  );
  loaded.add(document);
}
