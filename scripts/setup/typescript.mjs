import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { succeeds } from "./commands.mjs";
import { inCache, inRepo } from "./paths.mjs";

/**
 * Plain modules stay where they are, because they locate the repository from their own path.
 * @type {import("esbuild").Plugin}
 */
const leavePlainModules = {
  name: "leave-plain-modules",
  setup(build) {
    build.onResolve({ filter: /^\..*\.mjs$/ }, ({ resolveDir, path }) => ({
      path: pathToFileURL(join(resolveDir, path)).href,
      external: true,
    }));
  },
};

/**
 * Runs `<folder>/main.ts`, which Node 20 cannot do by itself, with this process's arguments.
 * @param {string} folder
 */
export async function runTypeScript(folder) {
  const { build } = await import("esbuild");
  const outfile = inCache(`${folder}.mjs`);
  await build({
    entryPoints: [inRepo(folder, "main.ts")],
    outfile,
    bundle: true,
    packages: "external",
    platform: "node",
    format: "esm",
    target: "node20",
    sourcemap: "inline",
    plugins: [leavePlainModules],
  });
  return succeeds(process.execPath, ["--enable-source-maps", outfile, ...process.argv.slice(2)]);
}
