import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";
import { scratchFolder } from "./scratch-home.ts";

/** Bundles one of the programs in `programs/` into a file that plain Node can run. */
export function bundleProgram(name: string): string {
  const outfile = join(scratchFolder(), `${name}.cjs`);
  const entry = fileURLToPath(new URL(`programs/${name}.ts`, import.meta.url));
  buildSync({ entryPoints: [entry], outfile, bundle: true, minify: true, platform: "node" });
  return outfile;
}
