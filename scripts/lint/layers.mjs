/** Which parts of `src/` may import which. `check-imports.mjs` enforces it as part of the lint check. */

/**
 * The parts of each folder, highest first. A part imports only from itself and from the parts after it, so no two
 * folders import each other. `*` stands for the files that lie directly in the folder and are not named.
 * @type {Record<string, string[]>}
 */
export const LAYERS = {
  src: [
    "cli",
    "mcp",
    "client",
    "daemon",
    "features",
    "core",
    "browser",
    "store",
    "extension",
    "injected",
    "main-world",
    "scrubber",
    "primitives",
    "protocol",
  ],
  "src/cli": ["main.ts", "operator", "*"],
  "src/features": [
    "js-reverse",
    "flows",
    "waits",
    "scripts",
    "runs",
    "screenshots",
    "tables",
    "files",
    "sessions",
    "tabs",
    "navigation",
    "actions",
    "logs",
    "views",
    "documents",
  ],
  "src/features/js-reverse": ["index.ts", "tools", "*"],
  "src/core": ["gate", "sessions", "tabs", "*", "control"],
  "src/browser": ["page", "links", "*"],
  "src/store": ["report", "runs", "*"],
  "src/extension": ["popup", "*"],
  "src/injected": [
    "*",
    "approvals",
    "recorder",
    "actions",
    "tables",
    "scrolling",
    "screenshots",
    "waits",
    "checks",
    "person",
    "words",
    "views",
    "shown",
    "dom",
    "runtime",
  ],
  "src/main-world": ["bridge", "hooks", "script"],
};

/** Parts that are used only through their `index.ts`. */
export const ENTERED_BY_INDEX = /^src\/features\/[^/]+$/;

/**
 * Imports that the order would allow, and that are refused all the same.
 * @type {{ from: RegExp, to: RegExp, allowTypes?: boolean, why: string }[]}
 */
export const FORBIDDEN = [
  {
    from: /^src\/(?!extension|injected|main-world)/,
    to: /^src\/(?:extension|injected|main-world)\//,
    allowTypes: true,
    why: "code for Node takes only types from code that runs in the browser",
  },
  {
    from: /^src\/(?:client|mcp)\//,
    to: /^src\/(?:daemon|features|core|browser)\//,
    allowTypes: true,
    why: "an interface takes only types from the daemon's code",
  },
  {
    from: /^src\/core\/control\//,
    to: /^src\/(?:browser|store)\//,
    why: "the state machines in core/control do no I/O",
  },
];

/** Only these parts send or listen to raw CDP. */
export const RAW_CDP = /^src\/(?:browser|extension|protocol|features\/js-reverse)\//;
