import { build } from "esbuild";
import { inRepo } from "../setup/paths.mjs";

/**
 * Serves `built:<name>` from the JSON that earlier steps of the build have made.
 * @param {Record<string, string>} built
 * @returns {import("esbuild").Plugin}
 */
export function builtModules(built) {
  return {
    name: "built",
    setup({ onResolve, onLoad }) {
      onResolve({ filter: /^built:/ }, ({ path }) => ({ path: path.slice("built:".length), namespace: "built" }));
      onLoad({ filter: /./, namespace: "built" }, ({ path }) => ({ contents: `export default ${built[path]}` }));
    },
  };
}

/**
 * Turns a dynamic import of one of these files into the loading of its own bundle.
 * @param {Record<string, string>} bundles source files, by the name of their bundle
 * @returns {import("esbuild").Plugin}
 */
export function separateBundles(bundles) {
  return {
    name: "separate",
    setup({ onResolve, resolve }) {
      onResolve({ filter: /\.ts$/ }, async ({ path, kind, resolveDir }) => {
        if (kind !== "dynamic-import") return undefined;
        const file = (await resolve(path, { kind: "import-statement", resolveDir })).path;
        const name = Object.keys(bundles).find((each) => inRepo(bundles[each] ?? "") === file);
        return name ? { path: `./${name}.cjs`, external: true } : undefined;
      });
    },
  };
}

/**
 * Imports a style sheet, with the sheets that it imports, as one string.
 * @type {import("esbuild").Plugin}
 */
export const minifiedCss = {
  name: "css",
  setup({ onLoad }) {
    onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const { outputFiles } = await build({ entryPoints: [path], bundle: true, minify: true, write: false });
      return { contents: outputFiles[0]?.text, loader: "text" };
    });
  },
};
