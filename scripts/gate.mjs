import { parseArgs } from "node:util";
import { changedPaths } from "./gate/changed.mjs";
import { CHECKS, TIERS, TOUCHES_EVERYTHING } from "./gate/manifest.mjs";
import { ensureBrowser } from "./setup/browser.mjs";
import { announce, main, succeeds } from "./setup/commands.mjs";
import { ensureDependencies } from "./setup/dependencies.mjs";
import { ensureExtras } from "./setup/extras.mjs";

function selectChecks() {
  const { tier, changed, since } = parseArgs({
    options: { tier: { type: "string", default: "check" }, changed: { type: "boolean" }, since: { type: "string" } },
  }).values;
  if (!TIERS.includes(tier)) throw new Error(`There is no tier "${tier}". Choose from: ${TIERS.join(", ")}.`);

  if (tier === "all") process.env.PILLION_EVERY_LINK = "1";
  const inTier = CHECKS.filter((check) => tier === "all" || check.tiers.includes(tier));
  if (!changed && !since) return inTier;
  const paths = changedPaths(since ?? "HEAD");
  return inTier.filter((check) => paths.some((path) => TOUCHES_EVERYTHING.test(path) || check.touchedBy.test(path)));
}

/** @param {import("./gate/manifest.mjs").Check} check */
function run({ name, commands }) {
  announce(`Checking: ${name}`);
  const started = performance.now();
  const failures = commands.filter((args) => !succeeds(process.execPath, args));
  return { name, passed: failures.length === 0, seconds: (performance.now() - started) / 1000 };
}

await main(async () => {
  const checks = selectChecks();
  if (checks.length === 0) {
    announce("The change touches no check of this tier.");
    return true;
  }

  ensureDependencies();
  if (checks.some((check) => check.needsBrowser)) await ensureBrowser();
  const skips = ensureExtras([...new Set(checks.flatMap((check) => check.extras ?? []))]);
  const results = checks.map(run);

  console.log();
  for (const { name, passed, seconds } of results) {
    console.log(`${passed ? "passed" : "FAILED"}  ${seconds.toFixed(1).padStart(6)} s  ${name}`);
  }
  for (const skip of skips) console.log(skip);
  return results.every((result) => result.passed);
});
