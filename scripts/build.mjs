import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { chmodSync, copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { build } from "esbuild";
import { KnownDevices } from "puppeteer-core";
import { writeNotices } from "./build/notices.mjs";
import { builtModules, minifiedCss, separateBundles } from "./build/plugins.mjs";
import { inRepo } from "./setup/paths.mjs";

const { version } = JSON.parse(readFileSync(inRepo("package.json"), "utf8"));
const dist = inRepo("dist");
const require = createRequire(import.meta.url);

/** Tells two builds of one version apart, so that `doctor` can name the part that is out of date. */
function sourceHash() {
  const hash = createHash("sha256").update(version);
  const files = readdirSync(inRepo("src"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.name.endsWith(".test.ts"))
    .map((entry) => join(entry.parentPath, entry.name));
  for (const file of files.sort()) hash.update(readFileSync(file));
  return hash.digest("hex").slice(0, 10);
}

const buildId = sourceHash();
const define = { PILLION_VERSION: JSON.stringify(version), PILLION_BUILD: JSON.stringify(buildId) };
/** @type {Record<string, string>} */
const built = {};
/** @type {Set<string>} */
const inputs = new Set();

/** @param {import("esbuild").BuildOptions} options */
async function bundle(options) {
  const result = await build({
    bundle: true,
    metafile: true,
    absWorkingDir: inRepo(),
    logLevel: "warning",
    legalComments: "none",
    define,
    ...options,
  });
  for (const input of Object.keys(result.metafile?.inputs ?? {})) inputs.add(input);
  return result.outputFiles?.[0]?.text ?? "";
}

/** @param {string} entry */
async function forPage(entry) {
  const source = await bundle({
    entryPoints: [entry],
    target: "chrome139",
    format: "iife",
    minify: true,
    write: false,
    plugins: [minifiedCss],
  });
  return toAscii(source);
}

/**
 * esbuild leaves the characters of a regular expression as they are. A single one beyond ASCII doubles the size of the
 * source, which the browser copies for each new document and the daemon keeps in memory.
 * @param {string} source
 */
function toAscii(source) {
  return source.replace(/[\u0080-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

/**
 * CommonJS, which Node loads faster than a module.
 * @param {Record<string, string>} entryPoints
 * @param {import("esbuild").BuildOptions} [options]
 */
function forNode(entryPoints, options) {
  return bundle({
    entryPoints,
    outdir: dist,
    outExtension: { ".js": ".cjs" },
    platform: "node",
    target: "node20.19",
    format: "cjs",
    // The `main` of jsonc-parser is a UMD file whose imports a bundler cannot follow.
    mainFields: ["module", "main"],
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    external: ["bufferutil", "utf-8-validate"],
    supported: { "dynamic-import": false },
    define: { ...define, "import.meta.dirname": "__dirname" },
    plugins: [builtModules(built), separateBundles(SEPARATE)],
    ...options,
  });
}

/** Code that the bundles load only when it is needed. */
const SEPARATE = {
  mcp: "src/mcp/stdio.ts",
  "mcp-http": "src/mcp/http.ts",
  operator: "src/cli/operator/index.ts",
  reverse: "src/features/js-reverse/libraries.ts",
};

async function buildCatalog() {
  const outdir = inRepo(".cache", "build");
  await forNode({ catalog: "src/daemon/catalog.ts", reference: "src/daemon/reference.ts" }, { outdir });
  writeFileSync(join(outdir, "reference.md"), require(join(outdir, "reference.cjs")).reference());
  return JSON.stringify(require(join(outdir, "catalog.cjs")).catalog());
}

/** @param {{ kernel: string, reader: string }} scripts */
async function buildExtension({ kernel, reader }) {
  const outdir = join(dist, "extension");
  const entryPoints = ["worker.ts", "port-script.ts", "popup/popup.ts", "popup/popup.css"].map(
    (file) => `src/extension/${file}`,
  );
  await bundle({ entryPoints, outdir, entryNames: "[name]", target: "chrome139", format: "iife" });
  const manifest = JSON.parse(readFileSync(inRepo("src/extension/manifest.json"), "utf8"));
  writeFileSync(
    join(outdir, "manifest.json"),
    JSON.stringify({ ...manifest, version, version_name: `${version} (${buildId})` }, null, 2),
  );
  writeFileSync(join(outdir, "kernel.js"), kernel);
  writeFileSync(join(outdir, "reader.js"), reader);
  copyFileSync(inRepo("src/extension/popup/popup.html"), join(outdir, "popup.html"));
  copyFileSync(inRepo("src/extension/icon.png"), join(outdir, "icon.png"));
}

/** What the daemon sends to a page only when a call needs it there. */
async function buildPageModules() {
  mkdirSync(join(dist, "page"));
  writeFileSync(join(dist, "page", "finder.js"), await forPage("src/injected/finder.ts"));
  writeFileSync(join(dist, "page", "hook.js"), await forPage("src/main-world/hooks/install.ts"));
}

function buildTypes() {
  const tsc = inRepo("node_modules/typescript/bin/tsc");
  const flags = [
    "--noEmit",
    "false",
    "--noCheck",
    "--declaration",
    "--emitDeclarationOnly",
    "--outDir",
    join(dist, "types"),
  ];
  execFileSync(process.execPath, [tsc, "-p", inRepo(), ...flags], { stdio: ["ignore", process.stderr, "inherit"] });
}

rmSync(dist, { recursive: true, force: true });
mkdirSync(dist);
const [kernel, reader] = await Promise.all([forPage("src/injected/main.ts"), forPage("src/injected/one-off.ts")]);
Object.assign(built, { kernel: JSON.stringify(kernel), reader: JSON.stringify(reader) });
built["script-host"] = JSON.stringify(await forPage("src/main-world/script/host.ts"));
built["console-limit"] = JSON.stringify(await forPage("src/main-world/script/console-limit.ts"));
built.bridge = JSON.stringify(await forPage("src/main-world/bridge/main.ts"));
built.devices = JSON.stringify(KnownDevices);
built.catalog = await buildCatalog();
await Promise.all([
  buildExtension({ kernel, reader }),
  buildPageModules(),
  forNode({ markdown: "src/features/views/markdown-thread.ts" }, { external: ["canvas"] }),
  forNode(
    { pdf: "src/features/documents/pdf-thread.ts" },
    { alias: { "@hyzyla/pdfium": require.resolve("@hyzyla/pdfium") } },
  ),
  forNode({ pretty: "src/features/js-reverse/pretty-thread.ts" }),
  forNode({ daemon: "src/daemon/main.ts", ...SEPARATE }),
  forNode(
    { client: "src/client/index.ts", "find-browser": "src/browser/links/find-browser.ts" },
    {
      format: "esm",
      outExtension: {},
      define,
      banner: { js: 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);' },
    },
  ),
]);
writeFileSync(join(dist, "daemon.cjs"), toAscii(readFileSync(join(dist, "daemon.cjs"), "utf8")));
copyFileSync(require.resolve("@hyzyla/pdfium/pdfium.wasm"), join(dist, "pdfium.wasm"));
buildTypes();
// The bin comes last: its date says when the build was whole.
await forNode({ cli: "src/cli/main.ts" }, { banner: { js: "#!/usr/bin/env node" } });
chmodSync(join(dist, "cli.cjs"), 0o755);
writeNotices(inputs, join(dist, "THIRD-PARTY-NOTICES.txt"));
if (process.argv.includes("--docs")) copyFileSync(inRepo(".cache/build/reference.md"), inRepo("docs/reference.md"));
