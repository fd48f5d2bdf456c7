import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { inRepo } from "../setup/paths.mjs";

/**
 * What a package holds in compiled form, and has no licence file for.
 * @type {Record<string, string[]>}
 */
const COMPILED_INTO = {
  "@hyzyla/pdfium": [
    "Its WebAssembly is a build of PDFium, copyright the PDFium Authors, under the BSD 3-Clause and Apache 2.0 licences:\nhttps://pdfium.googlesource.com/pdfium/+/main/LICENSE",
  ],
};

/**
 * Writes the licences of the libraries that the bundles hold.
 * @param {Set<string>} inputs the bundles' source files
 * @param {string} file
 */
export function writeNotices(inputs, file) {
  const folders = new Set([...inputs].flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []));
  const notices = [...folders].sort().map((folder) => {
    const { name, version, license } = JSON.parse(readFileSync(inRepo(folder, "package.json"), "utf8"));
    const texts = readdirSync(inRepo(folder))
      .filter((each) => /^(?:licen[sc]e|notice)/i.test(each))
      .map((each) => readFileSync(inRepo(folder, each), "utf8").trim());
    return [`${name} ${version} (${license})`, ...texts, ...(COMPILED_INTO[name] ?? [])].join("\n\n");
  });
  writeFileSync(file, `${notices.join(`\n\n${"-".repeat(80)}\n\n`)}\n`);
}
