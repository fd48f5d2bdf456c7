import { expect, test } from "vitest";
import { expectRefusal, nodeIn, nodesIn, succeeded, until, useRig } from "../support/index.ts";
import { widgetPage } from "../support/widgets.ts";

/** Real editors, a terminal and a spreadsheet, operated from views alone and judged by their own state. */

const rig = useRig("extension");
const LONG = { timeout: 180_000 };

const SOURCE = Array.from(
  { length: 100 },
  (_, index) => `function step${index + 1}(value) {\n  return value + ${index + 1};\n}\n`,
).join("\n");
const CODE = `if (a) {\n\tsay("日本語 👩‍👩‍👧", [\n      1,\n\n  ]);  \n}\n`;

async function open(app: string, search = "") {
  const agent = await rig.open((await widgetPage(rig.site, app)) + search);
  const state = async () => {
    const saves = rig.site.hits("state").length;
    succeeded(await agent.click('button "Save"'));
    return rig.site.waitFor("state", saves + 1);
  };
  const field = () => until(async () => nodeIn(await agent.read(), "textbox"), 5_000);
  return { agent, state, field };
}

const valueIn = (mark: string): string => JSON.parse(/value=("(?:\\.|[^"\\])*")/.exec(mark)?.[1] ?? '""');

test.for([
  ["codemirror5", "", "whole"],
  ["codemirror6", "", "whole"],
  ["ace", "", "whole"],
  ["monaco", "&global", "whole"],
  ["monaco", "&global&textarea", "whole"],
  ["monaco", "", "partial"],
  ["monaco", "&textarea", "partial"],
] as const)("%s%s is read %s, and edited exactly", LONG, async ([app, options, reading]) => {
  const { agent, state, field } = await open(app, `?lines=400${options}`);
  const { ref: target, printed } = await field();
  expect(printed).toContain(reading === "whole" ? "(cut" : "(partial");
  const shown = valueIn(printed).replace("step1", "first");
  expectRefusal(await agent.fill(target, shown), "PRECONDITION_FAILED", "partial_read");

  if (reading === "whole") {
    expect(valueIn(await agent.read({ target }))).toBe(SOURCE);
    expect((await agent.call("browser_scan", { format: "text" })).data.content).toContain(SOURCE.trim());
    expect((await agent.call("browser_scan")).data.content).toContain(SOURCE.trim());
    expect(await agent.read({ query: "step77" })).toContain("function step77(value) {");
  } else {
    const steps = [
      { action: "press", target, key: "ControlOrMeta+A" },
      { action: "press", key: "ControlOrMeta+C" },
    ];
    expect(succeeded(await agent.act({ steps })).data.copied).toBe(SOURCE);
  }

  expectRefusal(await agent.fill(target, "x", { replace: "step9" }), "TARGET_AMBIGUOUS");
  succeeded(await agent.fill(target, "leap(", { replace: "step77(" }));
  succeeded(await agent.fill(target, "", { replace: "  return value + 50;\n" }));
  const edited = SOURCE.replace("step77(", "leap(").replace("  return value + 50;\n", "");
  expect(await state()).toEqual({ text: edited });

  if (reading === "whole") {
    const steps = [
      { action: "select_text", target, value: "step99" },
      { action: "type", value: "hop" },
    ];
    succeeded(await agent.act({ steps }));
    expect(await state()).toEqual({ text: edited.replace("step99", "hop") });
  }

  expect(succeeded(await agent.fill(target, CODE)).warnings).toBeUndefined();
  succeeded(await agent.act({ action: "type", target, value: "// é" }));
  expect(await state()).toEqual({ text: `${CODE}// é` });
  succeeded(await agent.fill(target, ""));
  expect(await state()).toEqual({ text: "" });
});

test("a terminal takes fill and type, and fill never runs a line", LONG, async () => {
  const { agent, state, field } = await open("xterm");
  const target = (await field()).ref;
  succeeded(await agent.fill(target, "echo one"));
  expectRefusal(await agent.fill(target, "rm x\n"), "INVALID_ARGUMENT");
  succeeded(await agent.act({ action: "type", value: "\nls -l\npwd" }));
  expect(await state()).toEqual({ commands: ["echo one", "ls -l"], line: "pwd" });
});

test("Handsontable takes a block of 10 by 4 in one step, and single cells by fill and type", LONG, async () => {
  const { agent, state } = await open("handsontable");
  const cells = await until(async () => {
    const found = nodesIn(await agent.read(), "gridcell");
    return found.length >= 48 && found.map(({ ref }) => ref);
  });
  const block = Array.from({ length: 10 }, (_, row) => [`Part ${row}`, `Bin "${row}"`, `${row * 3}`, `${row}.50`]);

  succeeded(await agent.fill(cells[0]!, block.map((row) => row.join("\t")).join("\n")));
  expect((await state()).slice(0, 10)).toEqual(block);

  succeeded(await agent.fill(cells[1]!, "Shelf"));
  succeeded(await agent.act({ action: "type", target: cells[40], value: "Nut\tTray\t7\n" }));
  const rows = await state();
  expect([rows[0], rows[10]]).toEqual([
    ["Part 0", "Shelf", "0", "0.50"],
    ["Nut", "Tray", "7", ""],
  ]);
});
