import { expect, test } from "vitest";
import { succeeded, useRig } from "../support/index.ts";

const rig = useRig("extension");

const BOARD = `<canvas id="board" width="300" height="200" style="display: block"></canvas><script>
  let stroke;
  board.onpointerdown = (event) => (stroke = [[event.offsetX, event.offsetY]]);
  board.onpointermove = (event) => stroke?.push([event.offsetX, event.offsetY]);
  board.onpointerup = (event) => { hit("stroke", { points: stroke, shift: event.shiftKey }); stroke = undefined };
</script>`;

test("hovers a menu, and a menu within it, to reach an item that the pointer has left", async () => {
  const agent = await rig.open(`<style>li:not(:hover) > ul { display: none }</style><button id="away">Away</button>
    <ul><li><b>File</b><ul><li><b>Export</b><ul><li><button id="pdf" onclick="hit('exported')">PDF</button></ul></ul></ul>
    <p><b>Drafts</b><button id="never" hidden>Never</button></p>`);
  succeeded(await agent.click("#away"));

  succeeded(await agent.click("#pdf"));
  await rig.site.waitFor("exported");

  const { error } = await agent.click("#never", { timeout_ms: 500 });
  expect(error?.details).toMatchObject({ reason: "hidden", effect_state: "none" });
});

test("turns a real wheel over a map, and scrolls the page where nothing takes the wheel", async () => {
  const agent = await rig.open(`<div id="map" style="height: 200px; overflow: hidden">zoom <b id="level">12</b></div>
    <p id="text" style="height: 3000px">Text</p><button id="tell" style="position: fixed; top: 0; right: 0"
      onclick="hit('page', [scrollY, devicePixelRatio])">Tell</button>
    <script>map.addEventListener("wheel", (event) => {
      event.preventDefault();
      level.textContent -= Math.sign(event.deltaY);
      hit("wheel", [event.deltaY, event.offsetX, event.offsetY, event.ctrlKey, event.isTrusted]);
    })</script>`);
  const scroll = async (fields: object) => succeeded(await agent.act({ action: "scroll", ...fields })).data;

  expect(await scroll({ target: "#map", direction: "up" })).toMatchObject({ view: "zoom 13", wheel: true });
  expect(await scroll({ target: "#map" })).toMatchObject({ view: "zoom 12", wheel: true });
  await scroll({ target: "#map", x: 200, y: 150, amount: 240, modifiers: ["Control"] });
  expect(await rig.site.waitFor("wheel", 3)).toEqual([240, 200, 150, true, true]);

  await scroll({ target: "#text", direction: "up", modifiers: ["Control"] });
  expect(await scroll({ target: "#text", amount: 150 })).toMatchObject({ at_end: false });
  succeeded(await agent.click("#tell"));
  expect(await rig.site.waitFor("page")).toEqual([150, 1]);
});

test("one capture serves a batch of points, after a change that the agent has made itself", async () => {
  const agent = await rig.open(`<body style="margin: 0">${BOARD}
    <button id="show" onclick="out.textContent = 'Panel open'">Open</button><p id="out"></p>`);
  succeeded(await agent.click("#show"));
  const { capture_id } = succeeded(await agent.call("browser_screenshot")).data;

  const steps = [
    { action: "hover", capture_id, x: 5, y: 5 },
    { action: "click", capture_id, x: 20, y: 30 },
    { action: "drag", capture_id, x: 20, y: 20, path: [{ x: 60, y: 60 }], modifiers: ["Shift"] },
  ];
  succeeded(await agent.act({ steps }));

  const { points, shift } = await rig.site.waitFor("stroke", 2);
  expect([points[0], points.at(-1), shift]).toEqual([[20.25, 20.25], [60.25, 60.25], true]);
  expect(points.filter(([x, y]: [number, number]) => Math.abs(x - y) > 0.01)).toEqual([]);
});

test("a pixel of a button is stale once its row shows another record", async () => {
  const row = (name: string) => `<li style="height: 30px"><button onclick="hit('deleted', this.nextSibling.textContent)"
    style="float: right; width: 60px; height: 30px">Delete</button><b>${name}</b></li>`;
  const agent = await rig.open(`<body style="margin: 0"><ul id="list" style="margin: 0; padding: 0; width: 200px"></ul>
    <button id="load" onclick="list.innerHTML = rows.innerHTML">Load</button><template id="rows">${row("Ada")}${row("Bob")}</template>
    <button id="next" onclick="list.querySelector('b').textContent = 'Cy'">Next</button>`);
  succeeded(await agent.click("#load"));
  const { capture_id } = succeeded(await agent.call("browser_screenshot")).data;
  succeeded(await agent.click("#next"));

  const clickRow = (index: number) => agent.act({ action: "click", capture_id, x: 170, y: 15 + 30 * index });

  expect((await clickRow(0)).error?.details.reason).toBe("stale_capture");
  succeeded(await clickRow(1));
  expect(await rig.site.waitFor("deleted")).toBe("Bob");
});

test("a drag is not covered by its own highlight", async () => {
  const agent = await rig.open(`<style>p { height: 40px; margin: 0; user-select: none }</style>
    <p id="from">14:00</p><p>14:30</p><p id="to">15:00</p>
    <div id="range" hidden style="position: absolute; left: 0; right: 0">New event</div>
    <script>let top_;
      onmousedown = (event) => (top_ = event.pageY);
      onmousemove = ({ pageY }) => top_ && Object.assign(range, { hidden: false }).style.setProperty("inset", \`\${top_}px 0 calc(100% - \${pageY + 25}px)\`);
      onmouseup = (event) => hit("created", event.target.id);
    </script>`);

  succeeded(await agent.act({ action: "drag", target: "#from", to: "#to" }));

  expect(await rig.site.waitFor("created")).toBe("range");
});

test.for([
  ["to", { action: "drag", target: "p" }],
  ["to", { action: "drag", target: "p", to: "b", path: [{ x: 1, y: 1 }] }],
  ["side", { action: "drag", target: "p", side: "after", path: [{ x: 1, y: 1 }] }],
  ["y", { action: "click", target: "p", x: 1 }],
  ["target", { action: "hover", x: 1, y: 1 }],
  ["target", { action: "click", target: "p", capture_id: "p1", x: 1, y: 1 }],
  ["modifiers", { action: "scroll", collect: true, modifiers: ["Shift"] }],
] as const)("names %s as the mistake in %o", async ([reason, fields]) => {
  const { error } = await rig.mcp.call("browser_interact", { context_id: "c1", ...fields });
  expect(error).toMatchObject({ code: "INVALID_ARGUMENT", details: { reason } });
});
