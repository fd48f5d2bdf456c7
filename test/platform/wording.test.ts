import { createRequire } from "node:module";
import { expect, test } from "vitest";
import { inRepo } from "../../scripts/setup/paths.mjs";
import { advice, field, START, SYNC, TOOL_WORDING, tool, WAIT_USER, wordAdvice } from "../../src/protocol/advice.ts";
import { type CatalogEntry, shellWording } from "../../src/protocol/catalog.ts";
import { ERROR_CODES } from "../../src/protocol/errors.ts";

const catalog: CatalogEntry[] = createRequire(import.meta.url)(inRepo(".cache/build/catalog.cjs")).catalog();
const shell = shellWording(catalog);

test("every field of every verb has a description", () => {
  const fields = catalog.flatMap(({ verbs }) => verbs.flatMap((verb) => Object.entries(verb.fields)));

  expect(fields.length).toBeGreaterThan(200);
  expect(fields.filter(([, { description = "undefined" }]) => description.includes("undefined"))).toEqual([]);
});

test.each([
  [
    advice`Call ${WAIT_USER}, then ${SYNC}.`,
    "Call browser_session wait_user, then browser_session sync.",
    "Call `pillion wait-user`, then `pillion sync`.",
  ],
  [advice`Use ${START}.`, "Use browser_session start.", "Use `pillion open`."],
  [advice`Use ${tool("browser_tab_lifecycle", "keep")}.`, "Use browser_tab_lifecycle keep.", "Use `pillion tab keep`."],
  [
    advice`Pass ${field("read_only", false)} and ${field("context_id")}.`,
    "Pass read_only: false and context_id.",
    "Pass --no-read-only and --context-id.",
  ],
  [advice`Correct ${"/srv/tab_id"}.`, "Correct /srv/tab_id.", "Correct /srv/tab_id."],
])("each interface words advice for itself (%#)", (given, forAgent, forShell) => {
  expect(wordAdvice(given, TOOL_WORDING)).toBe(forAgent);
  expect(wordAdvice(given, shell)).toBe(forShell);
});

test("no usual recovery names a tool to a shell", () => {
  const worded = Object.values(ERROR_CODES).map(({ recovery }) => wordAdvice(recovery, shell));

  expect(worded.filter((words) => /browser_|js_|wait_user|undefined/.test(words))).toEqual([]);
});
