import { describe, expect, test } from "vitest";
import type { Json } from "../../test/support/json.ts";
import { parseVariant } from "../core/gate/parse.ts";
import { catalog } from "./catalog.ts";
import { TOOLS } from "./tools.ts";

const entries = catalog();

function parsed(tool: string, args: object) {
  return parseVariant(TOOLS.find(({ name }) => name === tool)!, args).args;
}

function* schemasIn(schema: Json): Generator<Json> {
  yield schema;
  for (const inner of [schema.items ?? [], Object.values(schema.properties ?? {})].flat()) yield* schemasIn(inner);
}

function fillerByType({ type, properties }: Json): unknown {
  if (type === "object")
    return Object.fromEntries(Object.entries(properties).map(([name, each]) => [name, fillerByType(each)]));
  return { string: "", boolean: false, array: [] }[type as string] ?? 0;
}

/** The call with a filler in every other published field. Where a call takes a switch, it states it. */
function padded(tool: string, args: object, filler: (schema: Json) => unknown) {
  const { properties } = entries.find(({ name }) => name === tool)!.inputSchema;
  return { ...Object.fromEntries(Object.entries(properties).map(([name, each]) => [name, filler(each)])), ...args };
}

const withoutFalse = (args: object) => Object.fromEntries(Object.entries(args).filter(([, value]) => value !== false));

describe.each([
  ["null", () => null],
  ["empty values", fillerByType],
])("a model that fills unused fields with %s", (_name, filler) => {
  test.each([
    ["browser_session", { action: "start", url: "https://shop.test/" }],
    ["browser_session", { action: "sync" }],
    ["browser_navigate", { url: "https://shop.test/" }],
    ["browser_interact", { action: "click", target: "@e1", context_id: "c" }],
    ["browser_interact", { action: "click", capture_id: "p1", x: 0, y: 0 }],
    ["browser_interact", { action: "fill", target: "@e1", value: "" }],
    ["browser_interact", { action: "fill", target: "@e1", secret: "shop" }],
    ["browser_interact", { action: "select", target: "@e1", values: ["a"] }],
    ["browser_interact", { action: "select", target: "@e1", value: "a" }],
    ["browser_interact", { action: "press", key: "Enter" }],
    ["browser_interact", { steps: [{ action: "click", target: "@e1" }] }],
    ["browser_extract", {}],
    ["browser_scan", {}],
    ["browser_screenshot", {}],
    ["browser_wait", { type: "text", text: "Done" }],
    ["browser_execute_js", { script: "1" }],
    ["browser_tab_lifecycle", { action: "list" }],
  ])("means %s %j", (tool, args) => {
    const meant = parsed(tool, padded(tool, args, filler));

    expect(withoutFalse(meant)).toEqual(withoutFalse(parsed(tool, args)));
    expect([meant.as_seen, meant.headless]).not.toContain(false);
  });
});

test("values that are meant are kept, and a lone empty target is still a mistake", () => {
  const check = { action: "check", target: "@e1", checked: false };

  expect(parsed("browser_interact", padded("browser_interact", check, fillerByType))).toMatchObject({ checked: false });
  expect(parsed("browser_interact", { ...check, as_seen: false, key: null })).toMatchObject({ as_seen: false });
  expect(parsed("browser_interact", { action: "select", target: "@e1", values: [] })).toMatchObject({ values: [] });
  expect(parsed("browser_interact", { ...check, as_seen: false, expect: [] })).toMatchObject({ as_seen: false });
  expect(() => parsed("browser_interact", { action: "press", key: "Enter", target: "" })).toThrow("must not be empty");
  expect(() => parsed("browser_interact", { ...check, cheked: false })).toThrow("cheked");
});

test("every field has one type, every list its items and every object some fields, as Gemini requires", () => {
  for (const schema of entries.flatMap(({ inputSchema }) => [...schemasIn(inputSchema)])) {
    expect(schema.type).toBeTypeOf("string");
    expect(schema.type === "array").toBe(schema.items !== undefined);
    expect(schema.type === "object").toBe(Object.keys(schema.properties ?? {}).length > 0);
  }
});

test("a condition is understood as it is published", () => {
  const conditions = [
    { target: "#a", field: "checked", equals: "false", attribute: "" },
    { target: "#a", field: "text", equals: "true", attribute: null },
    { target: "#a", field: "attribute", equals: null, attribute: "hidden" },
  ];

  expect(parsed("browser_interact", { action: "click", target: "@e1", expect: conditions }).expect).toEqual([
    { target: "#a", field: "checked", equals: false },
    { target: "#a", field: "text", equals: "true" },
    conditions[2],
  ]);
});

test("no tool that can overwrite a file claims only to read or add, and all say that they reach the open web", () => {
  const overwriting = entries.filter(({ inputSchema }) => "overwrite" in inputSchema.properties);

  expect(overwriting.map(({ name }) => name)).toContain("browser_screenshot");
  for (const { annotations } of overwriting)
    expect(annotations).toMatchObject({ readOnlyHint: false, destructiveHint: true });
  for (const { annotations } of entries) expect(annotations.openWorldHint).toBe(true);
});
