import { appendFileSync, copyFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import fc from "fast-check";
import papa from "papaparse";
import { describe, expect, onTestFinished, test } from "vitest";
import * as z from "zod";
import { parseWords } from "../../protocol/words.ts";
import { Home } from "../../store/home.ts";
import { flowSchema, formatFlow, parseFlow } from "./format.ts";
import { Journal } from "./journal.ts";
import { listFlows, saveFlow } from "./library.ts";
import { parseRows } from "./rows.ts";
import { escapeBraces, fillStep } from "./template.ts";

const SEEDED = { seed: 18, numRuns: 200 };
const awkward = fc
  .string({ unit: fc.constantFrom(..."ab \"'\\/?#&=*.{}%@:,;é\t"), minLength: 1 })
  .filter((text) => /[ab]/.test(text));
const flowOf = (fields: object) =>
  parseFlow({
    schema: "pillion.flow.v1",
    name: "a",
    params: ["name"],
    steps: [{ action: "goto", url: "https://a.test/" }],
    ...fields,
  });

describe("the format", () => {
  test("docs/flow.schema.json is that of this build", () => {
    const published = readFileSync(join(import.meta.dirname, "../../../docs/flow.schema.json"), "utf8");
    expect(JSON.parse(published)).toEqual(z.toJSONSchema(flowSchema, { io: "input" }));
  });

  test("the kept sample is written as it is read", () => {
    const sample = JSON.parse(
      readFileSync(join(import.meta.dirname, "../../../test/flows/sample-v1/add-member.json"), "utf8"),
    );
    expect(JSON.parse(formatFlow(parseFlow(sample)))).toEqual(sample);
  });

  test.each([
    [{ schema: "pillion.flow.v2" }, /this release reads/],
    [{ parms: [] }, /parms.*params/],
    [{ name: "../a" }, /name/],
    [{ params: ["E-mail", "email"] }, /twice/],
    [{ key: ["id"] }, /key/],
    [{ steps: [{ action: "click", target: "#a" }] }, /must be a goto/],
    [{ steps: [{ action: "goto", url: "https://{{name}}.test/" }] }, /not in its host/],
    [{ steps: [{ action: "goto", url: "https://a.test{{name}}/" }] }, /not in its host/],
    [{ steps: [{ action: "goto", url: "{{name}}" }] }, /not in its host/],
    [{ steps: [{ action: "goto", url: "a.test", as_seen: false }] }, /every check/],
    [{ steps: [{ action: "goto", url: "a.test", target: "#row-{{name}}" }] }, /only inside the quotes/],
    [{ steps: [{ action: "goto", url: "a.test", script: "{{name}}" }] }, /script cannot hold/],
  ])("%j is refused", (fields, message) => {
    expect(() => flowOf(fields)).toThrow(message);
  });
});

describe("a parameter stays text", () => {
  test("in a target, an address, a path and a value", () => {
    const step = {
      action: "x",
      target: 'link "{{v}}" in "no. {{ v }}"',
      url: "https://a.test/p/{{v}}/e?q={{v}}&r=1",
      output: "out/{{v}}.pdf",
      value: "{{v}}",
    };
    const staysText = (v: string) => {
      const { target, url, output, value } = fillStep(step, { v });
      const { pathname, searchParams, hash } = new URL(url);
      expect(parseWords(target)).toEqual({ role: "link", name: v, within: `no. ${v}` });
      expect([pathname.split("/").map(decodeURIComponent), [...searchParams.values()], hash]).toEqual([
        ["", "p", v, "e"],
        [v, "1"],
        "",
      ]);
      expect(output).toMatch(/^out\/[^./\\][^/\\]*\.pdf$/);
      expect([value, fillStep({ action: "x", value: escapeBraces(v) }, {}).value]).toEqual([v, v]);
    };
    fc.assert(fc.property(awkward, staysText), SEEDED);
  });

  test.each([
    [{ action: "goto", url: "https://a.test/a/{{v}}/b" }, ".."],
    [{ action: "goto", url: "https://a.test/a/{{v}}" }, ""],
    [{ action: "goto", url: "https://a.test/?a=1#/users/{{v}}/edit" }, ""],
    [{ action: "click", target: 'button "Delete" in "Order {{v}}"' }, " "],
    [{ action: "type", value: "{{v}}" }, "a\nb"],
  ])("%j refuses %j", (step, v) => {
    expect(() => fillStep(step, { v })).toThrow(/^v /);
  });
});

describe("rows", () => {
  const read = async (file: string | Buffer, params = ["first_name", "email"]) =>
    (await parseRows(Buffer.from(file), params)).map(({ values }) => Object.values(values));

  test.each([
    ["a byte order mark and CRLF", "\uFEFFfirst_name,email\r\nZoë,z@a.test\r\n"],
    ["semicolons, and commas in another column", "first_name;sum;email\nZoë;1,5;z@a.test"],
    ["tabs in UTF-16", Buffer.from("\uFEFFfirst_name\temail\r\nZoë\tz@a.test\r\n", "utf16le")],
    ["another case, spacing and order", ' E-Mail , First Name\nz@a.test , "Zoë"\n'],
    ["a title and empty rows", "Members, 2027\n\n;;\nfirst_name;email\n;\n\nZoë;z@a.test\n;\n"],
    ["a line that names the separator, and separators at the end", "sep=;\nfirst_name;email;\nZoë;z@a.test;\n"],
  ])("are read with %s", async (_name, file) => {
    expect(await read(file)).toEqual([["Zoë", "z@a.test"]]);
  });

  test("have their header below a title that is the only parameter's name", async () => {
    expect(await read("Email\nemail,name\na@a.test,Ada\n", ["email"])).toEqual([["a@a.test"]]);
  });

  test("come from a report without the apostrophe that it puts before a formula", async () => {
    expect(await read("row,state,first_name,email\n2,failed,'@ada,'tis\n")).toEqual([["@ada", "'tis"]]);
  });

  test("keep a comma in a file of one column", async () => {
    expect(await read("name\nLovelace, Ada\n", ["name"])).toEqual([["Lovelace, Ada"]]);
  });

  test.each([
    ["Members\nfirst_name;mail\nZoë;z", /no column email \(is mail meant\?\).*first_name, mail/],
    ["first_name,email,Email\na,b,c", /2 columns named email/],
    ["first_name,email\nLovelace, Ada,a@a.test", /Row 2 .* 3 cells/],
    ["first_name,email\na,b\nTotal: 1", /Row 3 /],
    ['first_name,email\n"Ada,a\nBob,b', /Row 2 has a quote/],
    ["first_name,email\n", /no rows/],
    [Buffer.from("first_name,email\nZoë,z", "latin1"), /CSV UTF-8/],
  ])("%j is refused", async (file, message) => {
    await expect(read(file)).rejects.toThrow(message);
  });

  test("come back as they were written, with any separator", async () => {
    const cell = fc.oneof(awkward, fc.constant("two\nlines")).map((text) => text.trim());
    const roundTrip = async (rows: string[][], delimiter: string) =>
      void expect(await read(papa.unparse([["first_name", "email"], ...rows], { delimiter }))).toEqual(rows);
    await fc.assert(
      fc.asyncProperty(fc.array(fc.tuple(cell, cell), { minLength: 1 }), fc.constantFrom(",", ";", "\t"), roundTrip),
      SEEDED,
    );
  });
});

test("a copy of a flow that has kept the original's name, and would share its journal, is not offered", async () => {
  const root = mkdtempSync(join(tmpdir(), "pillion-flows-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const home = new Home(root);
  const { path } = await saveFlow(home, flowOf({}));
  copyFileSync(path, join(path, "../copy.json"));

  expect(listFlows(home)).toEqual([
    { name: "a", params: ["name"] },
    { name: "copy", problem: expect.stringContaining("has the name a inside") },
  ]);
});

describe("the journal", () => {
  function journals() {
    const home = new Home(mkdtempSync(join(tmpdir(), "pillion-journal-")));
    onTestFinished(() => rmSync(home.root, { recursive: true }));
    return (rows: Record<string, string>[], fields: object = {}) => {
      const journal = new Journal(home, flowOf({ params: Object.keys(rows[0]!), ...fields }));
      const identities = journal.identify(rows.map((values, number) => ({ number, values })));
      return { journal, identities, states: identities.map((identity) => journal.latest(identity).state) };
    };
  }

  test("knows a row by its values, counts equal rows, and outlasts a torn line", () => {
    const open = journals();
    const { journal, identities } = open([{ name: "Ada" }, { name: "Bob" }]);
    journal.mark(identities[0]!, "done");
    appendFileSync(journal.path, '{"row":"cut of');
    journal.mark(identities[1]!, "sending");

    expect(open([{ name: "Bob" }, { name: "Cy" }, { name: "Ada " }, { name: "Ada" }]).states).toEqual([
      "sending",
      "open",
      "done",
      "open",
    ]);
    expect(readFileSync(journal.path, "utf8")).not.toContain("Ada");
  });

  test("knows it under another key, and takes no other row for it", () => {
    const open = journals();
    const { journal, identities } = open([{ from: "A", to: "B", id: "2" }], { key: ["id"] });
    journal.mark(identities[0]!, "done");

    expect(open([{ from: "A", to: "B", id: "2" }], { key: ["to"] }).states).toEqual(["done"]);
    expect(open([{ from: "2", to: "B", id: "3" }]).states).toEqual(["open"]);
    expect(open([{ source: "B", target: "A", id: "2" }]).states).toEqual(["sending"]);
  });

  test("knows it after parameters were renamed, added or made the key, but not on another site", () => {
    const open = journals();
    const { journal, identities } = open([{ name: "Ada", role: "Admin" }]);
    journal.mark(identities[0]!, "done");

    expect(
      open([
        { user: "Bob", role: "Admin" },
        { user: "Ada", role: "Admin" },
      ]).states,
    ).toEqual(["open", "done"]);
    expect(open([{ name: "Ada", role: "Admin", city: "Bath" }]).states).toEqual(["done"]);
    expect(open([{ name: "Ada", role: "Reader" }], { key: ["name"] }).states).toEqual(["done"]);
    expect(open([{ name: "Ada", role: "Admin" }], { steps: [{ action: "goto", url: "b.test" }] }).states).toEqual([
      "open",
    ]);
  });
});
