import fc from "fast-check";
import { expect, test } from "vitest";
import { RefMap } from "./ref-map.ts";

test("a number is never reused, stays below the stored ceiling, and leads back to its node until its document goes", () => {
  const step = fc.record({ frame: fc.nat(2), refs: fc.nat(700), replaced: fc.boolean() });
  const property = fc.property(fc.array(step, { maxLength: 15 }), (steps) => {
    const book = new RefMap<{ issued: number; gone: boolean }>(1, () => undefined);
    const frames = [0, 1, 2].map(() => ({ issued: 0, gone: false }));
    const named = new Map<number, { source: (typeof frames)[number]; local: number }>();
    for (const { frame, refs, replaced } of steps) {
      if (replaced) Object.assign(frames.splice(frame, 1, { issued: 0, gone: false })[0] ?? {}, { gone: true });
      const source = frames[frame] ?? expect.unreachable();
      const fresh = refs === 0 ? [] : [...new Set([source.issued + 1, source.issued + refs])];
      source.issued += refs;
      for (const local of fresh) {
        const ref = Number(book.name(source, local).slice(2));
        expect([named.has(ref), ref < book.ceiling]).toEqual([false, true]);
        expect(book.renumber(source, `[@e${local} link x] @e${local}`)).toBe(`[@e${ref} link x] @e${local}`);
        named.set(ref, { source, local });
      }
    }
    for (const [ref, place] of named) expect(book.locate(ref)).toEqual(place.source.gone ? undefined : place);
  });

  fc.assert(property, { seed: 1, numRuns: 200 });
});
