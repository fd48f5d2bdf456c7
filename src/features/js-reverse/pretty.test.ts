import { parse } from "acorn";
import fc from "fast-check";
import { expect, test } from "vitest";
import { pretty } from "./pretty.ts";

test("gives each statement a line", () => {
  expect(pretty("function f(a,b){let c=a+-b,d=1;if(c){return c?d:0}}f()").split("\n")).toEqual([
    "function f(a, b) {",
    "  let c = a + -b,",
    "    d = 1;",
    "  if(c) {",
    "    return c ? d: 0",
    "  }",
    "}",
    "f()",
  ]);
});

test("changes white space only, and never the meaning", () => {
  const statement = fc.constantFrom(
    // biome-ignore lint/suspicious/noTemplateCurlyInString: this is the source of a template
    "x=`=${/`/.test(`,${y}`)}*${()=>{z}}`;",
    "x=a/b/ /=,;/.y;",
    "switch(x){case 1:y++;default:}",
    "x=class{static{y}*z(){}};",
    "for(var i=0,j;i<1;i++);",
    "// note\n",
    "x={a:'{;',b(){return}};",
  );
  const meaning = (source: string): string =>
    JSON.stringify(parse(source, { ecmaVersion: "latest" }), (key, value) => (/^(?:start|end)$/.test(key) ? 0 : value));
  fc.assert(
    fc.property(fc.array(statement), (statements) => {
      const source = `{${statements.join("")}}`;
      expect(pretty(source).replace(/\s/g, "")).toBe(source.replace(/\s/g, ""));
      expect(meaning(pretty(source))).toBe(meaning(source));
    }),
    { seed: 7 },
  );
});
