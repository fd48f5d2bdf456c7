import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { inRepo } from "../setup/paths.mjs";

/**
 * What a package holds in compiled form and has no licence file for, with a file that has that licence.
 * `@embedpdf/pdfium` is another build of PDFium, and is installed for this file alone.
 * @type {Record<string, { what: string, licence: string }>}
 */
const COMPILED_INTO = {
  "@hyzyla/pdfium": {
    what: "Its WebAssembly is a build of PDFium, which has this licence:",
    licence: "node_modules/@embedpdf/pdfium/LICENSE.pdfium",
  },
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
    const compiled = COMPILED_INTO[name];
    if (compiled) texts.push(compiled.what, readFileSync(inRepo(compiled.licence), "utf8").trim());
    return [`${name} ${version} (${license})`, ...texts].join("\n\n");
  });
  writeFileSync(file, `${notices.join(`\n\n${"-".repeat(80)}\n\n`)}\n`);
}
