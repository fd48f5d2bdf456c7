import fc from "fast-check";
import { expect, test } from "vitest";
import { ExportAudit } from "./audit.ts";

const step = (rows: string[][]) => ({
  columns: [],
  rows,
  mayBeNewlyLoaded: true,
  atEnd: false,
  busy: false,
  statedTotal: undefined,
});

/** Reads a list page by page. `change` may alter it after each page, and the page shows the list's present length. */
function exported(list: string[], pageSize: number, change: (page: number) => void) {
  const audit = new ExportAudit();
  const kept: string[] = [];
  for (let page = 0; page * pageSize < list.length; page++) {
    const rows = list.slice(page * pageSize, (page + 1) * pageSize).map((row) => [row]);
    kept.push(...audit.accept(step(rows)).flat());
    audit.noteFirstPage([list.length]);
    if ((page + 1) * pageSize < list.length) change(page);
  }
  return { kept, ...audit.verdict("next_disabled", [list.length]) };
}

const names = (count: number) => Array.from({ length: count }, (_, index) => `row ${index}`);
const sizes = [fc.integer({ min: 20, max: 120 }), fc.integer({ min: 3, max: 12 })] as const;

test("a list that stays as it is comes out whole, and is called complete", () => {
  fc.assert(
    fc.property(...sizes, (count, pageSize) => {
      expect(exported(names(count), pageSize, () => undefined)).toMatchObject({ kept: names(count), complete: true });
    }),
    { seed: 17 },
  );
});

test("a list that gains or loses a row part-way is never called complete, and has no row twice", () => {
  fc.assert(
    fc.property(...sizes, fc.nat(), fc.boolean(), (count, pageSize, place, gains) => {
      const list = names(count);
      const change = (page: number) =>
        page === 0 && (gains ? list.splice(place % count, 0, "new") : list.splice(place % count, 1));
      const { kept, complete } = exported(list, pageSize, change);
      expect(complete).toBe(false);
      expect(new Set(kept).size).toBe(kept.length);
    }),
    { seed: 17 },
  );
});

test("rows that are alike in earnest are all kept, and only a total shows that none is there twice", () => {
  const audit = new ExportAudit();
  expect([...audit.accept(step([["a"], ["a"], ["b"]])), ...audit.accept(step([["b"], ["c"]]))]).toHaveLength(5);
  expect(audit.verdict("next_gone", []).complete).toBe(false);
  audit.accept({ ...step([]), statedTotal: 5 });
  expect(audit.verdict("next_gone", []).complete).toBe(true);
});
