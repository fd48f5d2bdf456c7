import { mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { parseArgs } from "node:util";
import { changedPaths } from "./gate/changed.mjs";
import { failuresFileOf } from "./gate/failure-reporter.mjs";
import { THOROUGH_TIERS, TIERS } from "./gate/manifest.mjs";
import { commandsOf, selectChecks } from "./gate/select.mjs";
import { ensureBrowser } from "./setup/browser.mjs";
import { announce, main, succeeds } from "./setup/commands.mjs";
import { ensureDependencies } from "./setup/dependencies.mjs";
import { ensureExtras } from "./setup/extras.mjs";

const USAGE = `Usage: npm run gate -- [options]

  --tier <tier>     ${TIERS.join(", ")}; by default, check
  --changed         only what uncommitted work touches
  --since <commit>  only what has changed since a commit
  --list            print the checks, and run none`;

/** @param {import("./gate/manifest.mjs").Check} check */
function run(check) {
  announce(`Checking: ${check.name}`);
  const started = performance.now();
  const failures = commandsOf(check).filter((args) => !succeeds(process.execPath, args));
  return { name: check.name, passed: failures.length === 0, seconds: (performance.now() - started) / 1000 };
}

/** @param {import("./gate/manifest.mjs").Check[]} checks */
async function runAll(checks) {
  ensureDependencies();
  if (checks.some((check) => check.needsBrowser)) await ensureBrowser();
  const wanted = checks.flatMap(({ extras = [], thoroughExtras = [] }) =>
    process.env.PILLION_EVERY_LINK ? [...extras, ...thoroughExtras] : extras,
  );
  const skips = ensureExtras([...new Set(wanted)]);
  const failuresFile = failuresFileOf(process.pid);
  mkdirSync(dirname(failuresFile), { recursive: true });
  writeFileSync(failuresFile, "");
  const results = checks.map(run);

  console.log();
  for (const { name, passed, seconds } of results) {
    console.log(`${passed ? "passed" : "FAILED"}  ${seconds.toFixed(1).padStart(6)} s  ${name}`);
  }
  for (const skip of skips) console.log(skip);
  process.stdout.write(readFileSync(failuresFile));
  rmSync(failuresFile);
  return results.every((result) => result.passed);
}

await main(async () => {
  const { tier, changed, since, list, help } = parseArgs({
    options: {
      tier: { type: "string", default: "check" },
      changed: { type: "boolean" },
      since: { type: "string" },
      list: { type: "boolean" },
      help: { type: "boolean", short: "h" },
    },
  }).values;
  if (help) {
    console.log(USAGE);
    return true;
  }
  if (!TIERS.includes(tier)) throw new Error(`There is no tier "${tier}". Choose from: ${TIERS.join(", ")}.`);
  if (THOROUGH_TIERS.includes(tier)) process.env.PILLION_EVERY_LINK = "1";

  const checks = selectChecks(tier, changed || since ? changedPaths(since ?? "HEAD") : undefined);
  if (checks.length === 0) announce("The change touches no check of this tier.");
  if (list) for (const { name, tests } of checks) console.log(tests ? `${name}: ${tests.join(" ")}` : name);
  return list || checks.length === 0 || runAll(checks);
});
