/**
 * The browser tests of each part of the source, for `--changed`. The first entry that a path starts with counts. A
 * change to any other part, such as `core/`, runs them all.
 * @type {[source: string, tests: string[]][]}
 */
const TESTS_OF = [
  ["src/features/js-reverse/", ["reverse"]],
  ["src/main-world/hooks/", ["reverse"]],
  ["src/features/flows/", ["flows"]],
  ["src/injected/recorder/", ["flows"]],
  ["src/features/scripts/", ["scripts"]],
  ["src/main-world/script/", ["scripts"]],
  ["src/main-world/bridge/", ["kernel", "acting", "live"]],
  ["src/features/waits/", ["scripts"]],
  ["src/features/logs/", ["scripts"]],
  ["src/features/runs/", ["scripts"]],
  ["src/features/tables/", ["tables"]],
  ["src/injected/tables/", ["kernel", "tables"]],
  ["src/features/files/", ["files"]],
  ["src/features/documents/", ["files", "reading"]],
  ["src/features/screenshots/", ["files"]],
  ["src/features/sessions/", ["sessions", "live"]],
  ["src/features/tabs/", ["sessions", "live"]],
  ["src/features/navigation/", ["sessions"]],
  ["src/features/actions/", ["acting", "facts"]],
  ["src/features/views/", ["reading"]],
  ["src/injected/person/", ["kernel", "live"]],
  ["src/injected/", ["kernel", "acting", "facts", "reading"]],
  ["src/store/", ["store", "scripts"]],
  ["src/cli/", ["platform"]],
  ["src/mcp/", ["platform"]],
];

/**
 * The test folders that cover a source file, or undefined if any test might.
 * @param {string} path
 */
export function testFoldersOf(path) {
  return TESTS_OF.find(([source]) => path.startsWith(source))?.[1].map((folder) => `test/${folder}/`);
}
