import fc from "fast-check";
import { expect, test } from "vitest";
import { parseJsonc, setJsoncKey } from "./jsonc.ts";

const TYPED = `// My settings
{
  "deny_sites": [
    "bank.example", // money
    "mail.example" // letters, "private"
  ], /* two, so far */
  "adoption": "ask" // always
}
`;

test("an added entry leaves each comment beside its own entry", () => {
  expect(setJsoncKey(TYPED, "deny_sites", ["bank.example", "mail.example", "tax.example"])).toBe(
    TYPED.replace('"mail.example" // letters, "private"', '"mail.example", // letters, "private"\n    "tax.example"'),
  );
});

test("any sequence of edits gives the wanted settings, keeps the comments, and keeps plain JSON plain", () => {
  const list = fc.uniqueArray(fc.constantFrom("bank.example", "mail.example", "//a", 'b,"]'));
  const edit = fc.oneof(
    fc.tuple(fc.constant("deny_sites"), list),
    fc.tuple(fc.constantFrom("adoption", "file_roots"), fc.oneof(list, fc.constantFrom("ask", true, undefined))),
  );
  const plain = ["{}", '{"deny_sites":["a","b"],"adoption":"ask"}', '{\n\t"deny_sites": [\n\t]\n}'];
  const start = fc.constantFrom(
    ...plain,
    TYPED,
    TYPED.replaceAll("\n", "\r\n"),
    '{"deny_sites":["a"/*,*/,],}',
    '{"adoption": "ask" /* why */, "deny_sites": []}',
  );
  const sorted = (settings: object) =>
    Object.fromEntries(Object.entries(settings).map(([key, value]) => [key, value?.toSorted?.() ?? value]));
  const commentsIn = (text: string) => text.match(/\/\/ [^\r\n]*|\/\*.*?\*\//g);

  const property = fc.property(start, fc.array(edit), (original, edits) => {
    const edited = edits.reduce((text, [key, value]) => setJsoncKey(text, key, value), original);
    const wanted = { ...(parseJsonc(original) as object), ...Object.fromEntries(edits) };
    const read = plain.includes(original) ? JSON.parse : parseJsonc;
    expect(sorted(read(edited))).toEqual(sorted(wanted));
    expect(commentsIn(edited)).toEqual(commentsIn(original));
  });
  fc.assert(property, { seed: 5, numRuns: 300 });
});
