import fc from "fast-check";
import { expect, test } from "vitest";
import { formatWords, parseWords } from "./words.ts";

test.each([
  [`button "Save"`, { role: "button", name: "Save" }],
  [` Button"Save" `, { role: "button", name: "Save" }],
  [`"Morna"`, { name: "Morna" }],
  [`link 'Open' in “ORD-1”`, { role: "link", name: "Open", within: "ORD-1" }],
  [`checkbox in "Ada"`, { role: "checkbox", within: "Ada" }],
  [`textbox ""`, { role: "textbox", name: "" }],
  [String.raw`"Say \"hi\" in C:\temp\\"`, { name: 'Say "hi" in C:\\temp\\' }],
])("parses %s", (target, words) => expect(parseWords(target)).toEqual(words));

test.each(["@e3", "button", "form button", `a[href="x"]`, `[title='a "b"']`, `p:lang("en")`, "#in", "main in"])(
  "%s is not words",
  (target) => expect(parseWords(target)).toBeUndefined(),
);

test.each([`button "Save`, `button "a" "b"`, `"a" on "b"`, `in "a"`, `""`, `link "a" in " "`, `"a" in "b" in "c"`])(
  "refuses %s",
  (target) => expect(() => parseWords(target)).toThrow(/target/),
);

test("no text can alter the grammar", () => {
  const text = fc
    .array(fc.constantFrom('"', "'", "\\", " in ", "“", "”", "\n", "a", "é"))
    .map((pieces) => `${pieces.join("")}x`);
  const words = fc.record({
    role: fc.option(fc.constantFrom("button", "spinbutton"), { nil: undefined }),
    name: text.map((each) => [...each].reverse().join("")),
    within: fc.option(text, { nil: undefined }),
  });
  fc.assert(
    fc.property(words, (each) => void expect(parseWords(formatWords(each))).toEqual(each)),
    { seed: 1 },
  );
});
