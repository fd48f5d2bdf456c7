import { createHash } from "node:crypto";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, renameSync, rmSync } from "node:fs";
import { dirname, join, parse } from "node:path";
import { build } from "esbuild";
import { lock } from "proper-lockfile";
import { ensureDependencies } from "../../scripts/setup/dependencies.mjs";
import { inRepo } from "../../scripts/setup/paths.mjs";
import type { Site } from "./site.ts";

/** The real widget libraries in test/widgets, installed on first need, and the small apps there that use them. */

const PACKAGE = "test/widgets";
const APPS = inRepo(PACKAGE, "apps");

/** The folder of an installed library. */
export async function widgetPackage(name = ""): Promise<string> {
  // Test files run side by side, and two installs into one folder would ruin each other.
  const release = await lock(APPS, { stale: 300_000, retries: { retries: 600, factor: 1, minTimeout: 500 } });
  try {
    ensureDependencies(PACKAGE);
  } finally {
    await release();
  }
  return inRepo(PACKAGE, "node_modules", name);
}

/** The folder that holds an app's `app.js`, and its `app.css` if it has styles. */
export async function widgetBundle(app: string): Promise<string> {
  const entry = join(APPS, readdirSync(APPS).find((file) => parse(file).name === app) ?? app);
  const source = readFileSync(entry, "utf8");
  const hash = createHash("sha256")
    .update(source)
    .update(readFileSync(inRepo(PACKAGE, "package-lock.json")));
  for (const [, sibling = ""] of source.matchAll(/from "\.\/(.+)"/g)) hash.update(readFileSync(join(APPS, sibling)));
  const folder = inRepo(".cache/widgets", `${app}-${hash.digest("hex").slice(0, 12)}`);
  if (existsSync(folder)) return folder;
  await widgetPackage();
  mkdirSync(dirname(folder), { recursive: true });
  const outdir = mkdtempSync(`${folder}-`);
  await build({
    entryPoints: { app: entry },
    outdir,
    bundle: true,
    minify: true,
    jsx: "automatic",
    external: ["/assets/*"],
    loader: { ".ttf": "dataurl", ".png": "dataurl" },
    define: { "process.env.NODE_ENV": '"production"' },
    logLevel: "error",
  });
  if (existsSync(folder)) rmSync(outdir, { recursive: true });
  else renameSync(outdir, folder);
  return folder;
}

/** Serves an app, and returns its address. Its Save button sends the library's state as the hit `state`. */
export async function widgetPage(site: Site, app: string): Promise<string> {
  const files = site.folder(await widgetBundle(app));
  return site.page(`<link rel="stylesheet" href="${files}app.css"><body><script src="${files}app.js"></script>`);
}
