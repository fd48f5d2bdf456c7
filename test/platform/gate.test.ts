import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { selectChecks } from "../../scripts/gate/select.mjs";
import { importProblem } from "../../scripts/lint/check-imports.mjs";
import { inRepo } from "../../scripts/setup/paths.mjs";

const testsOf = (tier: string, paths?: string[]) => selectChecks(tier, paths).flatMap(({ tests = [] }) => tests);

test("the check tier runs each test file once but the longest, and the fast tier needs no browser", () => {
  const folders = readdirSync(inRepo("test")).filter((name) =>
    readdirSync(inRepo("test", name)).some((file) => file.endsWith(".test.ts")),
  );

  for (const folder of folders)
    expect(
      testsOf({ apps: "apps", surfaces: "all", person: "all" }[folder] ?? "check").filter(
        (path) => path === `test/${folder}/`,
      ),
    ).toHaveLength(1);
  expect(selectChecks("fast").filter(({ needsBrowser }) => needsBrowser)).toEqual([]);
});

test.each([
  ["LICENSE", []],
  ["docs/guide.md", ["test/platform/", "test/tasks/"]],
  ["skill/pillion/SKILL.md", ["test/platform/", "test/tasks/"]],
  ["test/platform/gate.test.ts", ["test/platform/gate.test.ts"]],
  ["test/platform/deleted.test.ts", []],
  ["src/cli/describe.test.ts", ["src/cli/describe.test.ts"]],
  ["src/cli/describe.ts", ["src/", "test/platform/"]],
  ["src/features/js-reverse/har.ts", ["src/", "test/reverse/"]],
  ["src/features/tabs/tool.ts", ["src/", "test/sessions/", "test/live/"]],
  ["src/core/gate/gate.ts", testsOf("check")],
  ["package.json", testsOf("check")],
])("--changed selects the tests that a change to %s touches", (path, tests) => {
  expect(testsOf("check", [path])).toEqual(tests);
});

test.each([
  ["src/features/actions/click.ts", "src/core/gate/gate.ts", undefined],
  ["src/features/actions/click.ts", "src/features/views/index.ts", undefined],
  ["src/features/actions/click.ts", "src/features/views/sync.ts", "use src/features/views/index.ts"],
  ["src/features/views/sync.ts", "src/features/actions/index.ts", "is below"],
  ["src/features/scripts/jobs.ts", "src/features/js-reverse/index.ts", "is below"],
  ["src/core/tabs/seen.ts", "src/core/gate/response.ts", "is below"],
  ["src/features/new/tool.ts", "src/features/views/index.ts", "has no place"],
  ["src/browser/page/page.ts", "src/injected/kernel.ts", "only types"],
])("the linter's verdict on %s importing %s", (from, to, problem) => {
  expect(importProblem(from, to, false)).toEqual(problem && expect.stringContaining(problem));
});
