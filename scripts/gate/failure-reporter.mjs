import { appendFileSync } from "node:fs";
import { relative } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { inCache, root } from "../setup/paths.mjs";

/**
 * The gate prints this file last, so that the end of a long log says what has failed. One gate may run inside another.
 * @param {number} gatePid
 */
export const failuresFileOf = (gatePid) => inCache(`failures-${gatePid}.txt`);

const MAX_MESSAGE_CHARS = 300;

/** A vitest reporter that notes each failure in a few lines. */
export default class FailureReporter {
  /**
   * @param {readonly import("vitest/node").TestModule[]} modules
   * @param {readonly import("vitest/node").SerializedError[]} unhandledErrors
   */
  onTestRunEnd(modules, unhandledErrors) {
    for (const module of modules) {
      const file = relative(root, module.moduleId);
      note(file, module.errors());
      for (const suite of module.children.allSuites()) note(`${file} > ${suite.fullName}`, suite.errors());
      for (const test of module.children.allTests("failed")) note(`${file} > ${test.fullName}`, test.result().errors);
    }
    note("Outside any test", unhandledErrors);
  }
}

/**
 * @param {string} place
 * @param {readonly import("vitest/node").SerializedError[]} [errors]
 */
function note(place, [error] = []) {
  if (!error) return;
  const message = stripVTControlCharacters(error.message).replace(/\s+/g, " ").slice(0, MAX_MESSAGE_CHARS);
  const line = error.stacks?.find(({ file }) => file.endsWith(".test.ts"))?.line;
  appendFileSync(failuresFileOf(process.ppid), `${place}\n    ${line ? `line ${line}: ` : ""}${message}\n`);
}
