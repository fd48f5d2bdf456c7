import { createRequire } from "node:module";
import { expect, test } from "vitest";
import { inRepo } from "../../scripts/setup/paths.mjs";
import { inShellWords } from "../../src/cli/shell-words.ts";
import { fieldHelp } from "../../src/cli/verb-help.ts";
import { TOOL_WORDING, wordAdvice } from "../../src/protocol/advice.ts";
import { ERROR_CODES } from "../../src/protocol/errors.ts";
import type { CatalogEntry } from "../../src/protocol/wire.ts";

const catalog: CatalogEntry[] = createRequire(import.meta.url)(inRepo(".cache/build/catalog.cjs")).catalog();

test("every field has a line in --help", () => {
  const fields = catalog.flatMap(({ inputSchema }) => Object.keys(inputSchema.properties));

  expect(fields.filter((field) => !fieldHelp("", field, {}))).toEqual([]);
});

test.each([
  ["Call wait_user, then sync and decide.", "Run `pillion wait-user`, then `pillion sync` and decide."],
  ["Start one with browser_session start.", "Start one with `pillion open`."],
  ["Turn it on with browser_tab_lifecycle set_policy.", "Turn it on with `pillion tab set_policy`."],
  ["Pass read_only: false with context_id.", "Pass --no-read-only with --context-id."],
  ["Correct /srv/tab_id, or run `pillion config add x run_id`.", undefined],
])("a shell is advised in its own words: %s", (advice, expected = advice) => {
  expect(inShellWords(advice, catalog)).toBe(expected);
});

test("no usual recovery names a tool to a shell", () => {
  const advice = Object.values(ERROR_CODES).map(({ recovery }) =>
    inShellWords(wordAdvice(recovery, TOOL_WORDING), catalog),
  );

  expect(advice.filter((words) => /browser_|js_|wait_user|undefined/.test(words))).toEqual([]);
});
