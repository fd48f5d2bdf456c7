import { readdirSync } from "node:fs";
import { basename, join } from "node:path";
import { APPLICATIONS } from "../setup/applications.mjs";
import { desktop, dokuwiki, keepassxc, openSsh, postgresManual, spreadsheet, ublock } from "../setup/extras.mjs";
import { newerNodes } from "../setup/nodes.mjs";
import { inRepo } from "../setup/paths.mjs";

export const TIERS = ["fast", "check", "live", "platform", "apps", "all"];

/** These tiers also run the long tests that `npm test` has no time for. */
export const THOROUGH_TIERS = ["platform", "all"];

/**
 * @typedef {object} Check
 * @property {string} name
 * @property {string[]} tiers The tiers that run it, besides `all`.
 * @property {RegExp} touchedBy The paths whose change makes `--changed` run it.
 * @property {string[][]} [commands] Arguments for Node.
 * @property {string[]} [tests] Folders or files for vitest.
 * @property {boolean} [needsBrowser] Whether it runs the built product in a browser.
 * @property {import("../setup/extras.mjs").Extra[]} [extras]
 * @property {import("../setup/extras.mjs").Extra[]} [thoroughExtras] Those that only its long tests need.
 */

/** A change to any of these can affect every check. */
export const TOUCHES_EVERYTHING = /^(package(-lock)?\.json|tsconfig.*\.json|vitest\.config\.ts|scripts\/)/;

/** @param {string[]} ownPaths */
const productOr = (...ownPaths) => new RegExp(`^(src/(?!.*\\.test\\.ts$)|test/support/|${ownPaths.join("|")})`);

const LIVE = ["test/live/"];
/** The whole tasks run on every link, `launch` and `cdp` among them. */
const PLATFORM = ["test/platform/", "test/tasks/"];
const APPS = ["test/apps/"];
const SURFACES = ["test/surfaces/"];
const PERSON = ["test/person/"];
const OTHER_SUBJECTS = readdirSync(inRepo("test"))
  .map((folder) => `test/${folder}/`)
  .filter((folder) => ![...LIVE, ...PLATFORM, ...APPS, ...SURFACES, ...PERSON, "test/support/"].includes(folder));

const typeScriptProjects = [
  "tsconfig.json",
  "scripts/tsconfig.json",
  ...readdirSync(inRepo("src"), { recursive: true, encoding: "utf8" })
    .filter((path) => basename(path) === "tsconfig.json")
    .map((path) => join("src", path)),
];

/**
 * Everything that is checked, cheapest first.
 * @type {Check[]}
 */
export const CHECKS = [
  {
    name: "lint and layering",
    tiers: ["fast", "check"],
    touchedBy: /\.(ts|m?js|jsx|json|css|html)$/,
    commands: [
      ["node_modules/@biomejs/biome/bin/biome", "check", "--error-on-warnings"],
      ["scripts/lint/check-imports.mjs"],
    ],
  },
  {
    name: "types",
    tiers: ["fast", "check"],
    touchedBy: /\.(ts|mjs)$|tsconfig\.json$/,
    commands: typeScriptProjects.map((project) => ["node_modules/typescript/bin/tsc", "--project", project]),
  },
  {
    name: "unit tests",
    tiers: ["fast", "check"],
    touchedBy: /^src\//,
    tests: ["src/"],
  },
  {
    name: "browser tests",
    tiers: ["check"],
    touchedBy: productOr(...OTHER_SUBJECTS),
    tests: OTHER_SUBJECTS,
    needsBrowser: true,
    extras: [dokuwiki, postgresManual],
  },
  {
    name: "headed browser with real OS input",
    tiers: ["check", "live"],
    touchedBy: productOr(...LIVE),
    tests: LIVE,
    needsBrowser: true,
    extras: [desktop, dokuwiki],
  },
  {
    name: "launch, cdp and the installed package",
    tiers: ["check", "platform"],
    touchedBy: productOr(...PLATFORM, "docs/", "skill/", "README", "CHANGELOG"),
    tests: PLATFORM,
    needsBrowser: true,
    thoroughExtras: [newerNodes, openSsh],
    extras: [dokuwiki],
  },
  {
    name: "demonstration",
    tiers: ["check", "platform"],
    touchedBy: productOr("demo/"),
    commands: [["scripts/start.mjs"]],
    needsBrowser: true,
  },
  {
    name: "demonstration on the other links",
    tiers: ["platform"],
    touchedBy: productOr("demo/"),
    commands: ["cdp", "extension"].map((link) => ["scripts/start.mjs", "--link", link]),
    needsBrowser: true,
  },
  {
    name: "the browser's own prompts and pages, and other extensions",
    tiers: [],
    touchedBy: productOr(...SURFACES),
    tests: SURFACES,
    needsBrowser: true,
    extras: [desktop, keepassxc, ublock],
  },
  {
    name: "the person's screens and approvals",
    tiers: [],
    touchedBy: productOr(...PERSON),
    tests: PERSON,
    needsBrowser: true,
    extras: [desktop],
  },
  {
    name: "no wrong action on the corpus of changing pages",
    tiers: [],
    touchedBy: productOr("bench/"),
    commands: [["scripts/corpus.mjs"]],
    needsBrowser: true,
  },
  {
    name: "the quick tier on newer versions of Node",
    tiers: [],
    touchedBy: /^src\//,
    commands: [["scripts/newer-nodes.mjs"]],
    extras: [newerNodes],
  },
  {
    name: "whole applications",
    tiers: ["apps"],
    touchedBy: productOr(...APPS),
    tests: APPS,
    needsBrowser: true,
    extras: [spreadsheet, ...Object.values(APPLICATIONS)],
  },
  {
    name: "one round of the benchmark",
    tiers: [],
    touchedBy: productOr("bench/"),
    commands: [["scripts/bench.mjs", "--rounds", "1"]],
    needsBrowser: true,
  },
];
