import { describe, expect, test } from "vitest";
import { type Agent, nodeIn, succeeded, useRig } from "../support/index.ts";
import type { Fields } from "../support/json.ts";
import { find, screenshotOf } from "../support/screenshots.ts";
import { refWithHint } from "../support/view.ts";
import { widgetPage } from "../support/widgets.ts";

/** Jobs for the mouse on real widgets. Each is done from views alone, and judged by the widget's own state. */

const rig = useRig("extension");
const LONG = { timeout: 180_000 };

async function open(app: string) {
  const agent = await rig.open(await widgetPage(rig.site, app));
  const act = async (fields: Fields) => succeeded(await agent.act(fields)).data;
  const state = async () => {
    succeeded(await agent.click(`button "Save"`));
    return rig.site.waitFor("state");
  };
  return { agent, act, state };
}

async function boxOf(agent: Agent, target: string) {
  return succeeded(await agent.call("browser_extract", { target, format: "nodes" })).data.nodes[0].box;
}

test("FullCalendar: drags out an event on Wednesday from 2 to 4", LONG, async () => {
  const { agent, act, state } = await open("fullcalendar");
  const [day, hour] = [await boxOf(agent, `"Wed 3/11"`), await boxOf(agent, `row "2pm"`)];
  const x = day.x + day.width / 2 - hour.x;

  // Each row is half an hour.
  await act({ action: "drag", target: `row "2pm"`, x, y: hour.height / 2, path: [{ x, y: hour.height * 3.5 }] });

  expect((await state())[1]).toMatchObject({ start: "2026-03-11T14:00:00Z", end: "2026-03-11T16:00:00Z" });
});

test("FullCalendar: moves an event to another day", LONG, async () => {
  const { agent, act, state } = await open("fullcalendar");
  const event = agent.ref("clickable", /Review/);
  const [from, to] = [await boxOf(agent, `"Tue 3/10"`), await boxOf(agent, `"Fri 3/13"`)];

  await act({ action: "drag", target: event, x: 30, y: 20, path: [{ x: 30 + to.x - from.x, y: 20 }] });

  expect(await state()).toMatchObject([{ start: "2026-03-13T10:00:00Z" }]);
});

test("Leaflet: pans, zooms by the wheel and opens a marker", LONG, async () => {
  const { agent, act, state } = await open("leaflet");
  const map = refWithHint(agent.view, /leaflet/);

  await act({ action: "drag", target: map, x: 300, y: 300, path: [{ x: 475, y: 300 }] });
  expect(await act({ action: "scroll", target: map, direction: "up", amount: 50 })).toMatchObject({ wheel: true });
  const { changes } = await act({ action: "click", target: `button "Museum"` });

  expect(changes).toContain("Museum is open from 9 to 5.");
  // At zoom 13, 175 pixels are 0.03 degrees.
  expect(await state()).toMatchObject({ zoom: 14, opened: ["Museum"], center: { lng: expect.closeTo(-0.12, 2) } });
});

describe("jQuery UI", LONG, () => {
  test("moves a slider", async () => {
    const { agent, act, state } = await open("jquery-ui");
    const track = await boxOf(agent, refWithHint(agent.view, /slider-horizontal/));
    const target = refWithHint(agent.view, /slider-handle/);

    const { moved_by } = await act({ action: "drag", target, x: 9, y: 9, path: [{ x: 9 + track.width / 2, y: 9 }] });

    expect([(await state()).slider, moved_by]).toEqual([70, { x: 200, y: 0 }]);
  });

  test("sorts a list up and down, and a grid", async () => {
    const { act, state } = await open("jquery-ui");
    const moves = [
      ["Apple", "Damson"],
      ["Elder", "Banana"],
      ["Banana", "Apple", "before"],
      ["Damson", "Cherry"],
      ["A1", "B2", "after"],
      ["B3", "A3", "before"],
      ["B1", "B3"],
    ];

    const steps = moves.map(([item, other, side]) => ({ action: "drag", target: `"${item}"`, to: `"${other}"`, side }));
    const outcomes = (await act({ steps })).steps;

    expect(outcomes[0].item).toEqual({ position: 4, of: 5, after: "Damson", before: "Elder" });
    expect(await state()).toMatchObject({
      list: ["Elder", "Damson", "Cherry", "Banana", "Apple"],
      grid: ["A2", "B1", "B3", "A3", "B2", "A1"],
    });
  });

  test("resizes a panel", async () => {
    const { agent, act, state } = await open("jquery-ui");

    await act({ action: "drag", target: refWithHint(agent.view, /se-resize/), x: 5, y: 5, path: [{ x: 105, y: 45 }] });

    expect((await state()).size).toEqual({ width: 250, height: 100 });
  });

  test("picks a date in the next month", async () => {
    const { act, state } = await open("jquery-ui");

    await act({ steps: [`textbox "Date"`, `"Next"`, `link "17"`].map((target) => ({ action: "click", target })) });

    expect((await state()).date).toBe("2026-04-17");
  });
});

test("draws a line between two marks of a canvas, and a circle", LONG, async () => {
  const agent = await rig.open(`<canvas id="board" width="400" height="300" aria-label="Board"></canvas><script>
    const pen = board.getContext("2d");
    for (const [colour, x, y] of [["red", 40, 50], ["blue", 160, 230]]) {
      pen.fillStyle = colour;
      pen.fillRect(x - 3, y - 3, 7, 7);
    }
    let stroke;
    board.onmousedown = (event) => (stroke = [[event.offsetX, event.offsetY]]);
    board.onmousemove = (event) => stroke?.push([event.offsetX, event.offsetY]);
    board.onmouseup = () => { hit("stroke", stroke); stroke = undefined };
  </script>`);
  const shot = succeeded(await agent.call("browser_screenshot"));
  const [red, blue] = [find(screenshotOf(shot), [255, 0, 0]), find(screenshotOf(shot), [0, 0, 255])];
  const [start, ...circle] = Array.from({ length: 25 }, (_, index) => ({
    x: 300 + 60 * Math.cos((index * Math.PI) / 12),
    y: 150 + 60 * Math.sin((index * Math.PI) / 12),
  }));

  const steps = [
    { action: "drag", capture_id: shot.data.capture_id, x: red.x, y: red.y, path: [{ x: blue.x, y: blue.y }] },
    { action: "drag", target: nodeIn(agent.view, "canvas").ref, ...start, path: circle },
  ];
  succeeded(await agent.act({ steps }));

  await rig.site.waitFor("stroke", 2);
  const [line = [], round = []] = rig.site.hits("stroke") as [number, number][][];
  expect([line[0], line.at(-1), round[0], round.at(-1)].join(" ")).toBe("40,50 160,230 360,150 360,150");
  expect(line.filter(([x, y]) => Math.abs(50 + (x - 40) * 1.5 - y) > 2)).toEqual([]);
  expect(round.filter(([x, y]) => Math.abs(Math.hypot(x - 300, y - 150) - 60) > 2)).toEqual([]);
  expect(round.length).toBeGreaterThan(24);
});

test("clicks small SVG shapes in order", LONG, async () => {
  const agent = await rig.open(`<svg id="board" width="300" height="200">
      <circle cx="250" cy="20" r="3" fill="green" /><rect x="20" y="150" width="5" height="5" fill="red" />
      <polygon points="100,40 108,40 100,48" fill="blue" /><line x1="150" y1="100" x2="190" y2="180" stroke="orange" stroke-width="2" />
    </svg><script>for (const shape of board.children) shape.addEventListener("click", () => hit("shape", shape.localName))</script>`);
  const view = await agent.read();

  for (const [index, colour] of [/#ff0000/, /#ffa500/, /#008000/, /#0000ff/].entries()) {
    succeeded(await agent.click(refWithHint(view, colour)));
    await rig.site.waitFor("shape", index + 1);
  }

  expect(rig.site.hits("shape")).toEqual(["rect", "line", "circle", "polygon"]);
});
