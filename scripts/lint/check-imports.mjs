import { readdirSync, readFileSync } from "node:fs";
import { posix } from "node:path";
import { fileURLToPath } from "node:url";
import { inRepo } from "../setup/paths.mjs";
import { ENTERED_BY_INDEX, FORBIDDEN, LAYERS, RAW_CDP } from "./layers.mjs";

const IMPORT = /(?:^(?:import|export)\s+(type\s)?[^;"]*?|import\()"(\.[^"]+)"/gm;
const CDP_NAME = /(?:send|sendRaw|on)\(\s*"([A-Z]\w+\.[a-z]\w+)"/g;

/**
 * Why one file may not import another, if it may not. Both paths start with `src/`.
 * @param {string} from
 * @param {string} to
 * @param {boolean} typesOnly
 * @returns {string | undefined}
 */
export function importProblem(from, to, typesOnly) {
  const rule = FORBIDDEN.find((each) => each.from.test(from) && each.to.test(to) && !(each.allowTypes && typesOnly));
  if (rule) return rule.why;

  const [source, target] = [from.split("/"), to.split("/")];
  const depth = source.findIndex((name, index) => name !== target[index]);
  const folder = source.slice(0, depth).join("/");
  const order = LAYERS[folder] ?? [];
  const [upper = "", lower = ""] = [source, target].map((path) => {
    const name = path[depth] ?? "";
    return depth === path.length - 1 && !order.includes(name) ? "*" : name;
  });
  if (upper === lower) return undefined;
  const unlisted = [upper, lower].find((part) => !order.includes(part));
  if (unlisted) return `${folder}/${unlisted} has no place in scripts/lint/layers.mjs`;
  if (order.indexOf(upper) > order.indexOf(lower)) return `${folder}/${upper} is below ${folder}/${lower}`;

  const feature = target.slice(0, 3).join("/");
  const fromOutside = ENTERED_BY_INDEX.test(feature) && !from.startsWith(`${feature}/`);
  return fromOutside && to !== `${feature}/index.ts` ? `use ${feature}/index.ts` : undefined;
}

/** @param {string} file */
function problemsIn(file) {
  const source = readFileSync(inRepo(file), "utf8");
  const imports = [...source.matchAll(IMPORT)].flatMap(([, typesOnly, specifier = ""]) => {
    const problem = importProblem(file, posix.join(posix.dirname(file), specifier), Boolean(typesOnly));
    return problem ? [`${file} imports ${specifier}: ${problem}.`] : [];
  });
  const rawCdp = RAW_CDP.test(file) ? [] : [...source.matchAll(CDP_NAME)];
  return [...imports, ...rawCdp.map(([, name]) => `${file} uses ${name}: raw CDP belongs in src/browser.`)];
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const problems = readdirSync(inRepo("src"), { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".ts") && !path.endsWith(".test.ts"))
    .flatMap((path) => problemsIn(`src/${path.replaceAll("\\", "/")}`));
  for (const problem of problems) console.error(problem);
  process.exitCode = problems.length > 0 ? 1 : 0;
}
