import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";
import { zipSync } from "fflate";
import { inRepo } from "./setup/paths.mjs";

/** Makes, from a finished build, the three things that can be published besides the npm package. It publishes nothing. */

const { name, mcpName, version, description, license, engines } = JSON.parse(
  readFileSync(inRepo("package.json"), "utf8"),
);
const outDir = resolve(process.argv[2] ?? inRepo("release"));

/**
 * The files below a folder, by their names in an archive.
 * @param {string} folder
 * @param {string} prefix
 */
function filesIn(folder, prefix) {
  const paths = readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.name.endsWith(".d.ts"))
    .map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(
    paths.map((path) => [prefix + relative(folder, path).replaceAll("\\", "/"), readFileSync(path)]),
  );
}

/** @param {object} value */
function json(value) {
  return Buffer.from(`${JSON.stringify(value, null, 2)}\n`);
}

const registryEntry = {
  $schema: "https://static.modelcontextprotocol.io/schemas/2025-12-11/server.schema.json",
  name: mcpName,
  title: "Pillion",
  description,
  version,
  packages: [
    {
      registryType: "npm",
      identifier: name,
      version,
      transport: { type: "stdio" },
      packageArguments: [{ type: "positional", value: "mcp" }],
    },
  ],
};

const bundleManifest = {
  manifest_version: "0.3",
  name,
  display_name: "Pillion",
  version,
  description,
  author: { name: "The Pillion authors" },
  license,
  icon: "icon.png",
  server: {
    type: "node",
    entry_point: "dist/cli.cjs",
    // biome-ignore lint/suspicious/noTemplateCurlyInString: the desktop client fills this in
    mcp_config: { command: "node", args: ["${__dirname}/dist/cli.cjs", "mcp"] },
  },
  tools_generated: true,
  compatibility: { platforms: ["darwin", "win32", "linux"], runtimes: { node: engines.node } },
};

const outputs = {
  // The build has no key and no secret in it. Only `pillion setup` adds those, to its own copy.
  [`${name}-extension-${version}.zip`]: zipSync(filesIn(inRepo("dist/extension"), "")),
  [`${name}-${version}.mcpb`]: zipSync({
    "manifest.json": json(bundleManifest),
    "icon.png": readFileSync(inRepo("dist/extension/icon.png")),
    LICENSE: readFileSync(inRepo("LICENSE")),
    ...filesIn(inRepo("dist"), "dist/"),
    ...filesIn(inRepo("skill"), "skill/"),
  }),
  "server.json": json(registryEntry),
};

mkdirSync(outDir, { recursive: true });
for (const [file, bytes] of Object.entries(outputs)) {
  writeFileSync(join(outDir, file), bytes);
  console.log(join(outDir, file));
}
