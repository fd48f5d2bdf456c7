import { expect, test } from "vitest";
import { succeeded, useRig } from "../support/index.ts";
import { widgetPage } from "../support/widgets.ts";

const rig = useRig("extension");

const CODE = { text: "function step1(value) {\n  return value + 1;\n}\n" };

test.for(
  Object.entries({
    handsontable: Array(12).fill(["", "", "", ""]),
    fullcalendar: [{ title: "Review", start: "2026-03-10T10:00:00Z" }],
    leaflet: { zoom: 13, opened: [] },
    "jquery-ui": { slider: 20, grid: ["A1", "A2", "A3", "B1", "B2", "B3"], size: { width: 150, height: 60 } },
    codemirror5: CODE,
    codemirror6: CODE,
    xterm: { commands: [] },
  }),
)("the %s page starts, and reports its state", { timeout: 180_000 }, async ([name, state]) => {
  const agent = await rig.open(await widgetPage(rig.site, name));
  await agent.read({ scope: "page" });
  succeeded(await agent.click(agent.ref("button", "Save")));
  expect(await rig.site.waitFor("state")).toMatchObject(state);
});
