import { readFileSync } from "node:fs";
import papa from "papaparse";

/** The rows of a CSV file, each as an object by column name. */
export function readCsv(path: string): Record<string, string>[] {
  return papa.parse<Record<string, string>>(readFileSync(path, "utf8"), { header: true, skipEmptyLines: true }).data;
}
