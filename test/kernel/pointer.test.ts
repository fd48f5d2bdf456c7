import { describe, expect, test } from "vitest";
import { CLICK, useKernel } from "../support/kernel.ts";

const page = useKernel();

const at = (x: number, y: number) => ({ ...CLICK, position: { offset: { x, y } } });

describe("a click is judged by what reached the page", () => {
  const LEAVINGS = ["menu.remove()", "menu.hidden = true", "menu.innerHTML = '<b>Renamed</b>'"];
  const cases = ["pointerdown", "mousedown", "pointerup", "mouseup"].flatMap((type) =>
    LEAVINGS.map((leave) => [type, leave]),
  );

  test.for(cases)("an item that acts on %s and leaves by %s", async ([type, leave]) => {
    await page.open(`<ul role="menu" id="menu" on${type}="log.push('renamed'); ${leave}; this.on${type} = null">
      <li role="menuitem">Rename</li></ul><p>Files</p>`);

    const report = await page.act(await page.ref("menuitem", "Rename"));

    expect([report.delivered, report.blocked, Boolean(report.pressOnly)]).toEqual([true, undefined, false]);
    expect(await page.log()).toEqual(["renamed"]);
  });

  test("a shape that the press raises to the front", async () => {
    await page.open(`<svg><rect id="shape" width="50" height="50"
      onmousedown="this.parentNode.append(this)" onmouseup="log.push('selected')" /></svg>`);

    expect(await page.act("#shape")).toMatchObject({ delivered: true });
    expect(await page.log()).toEqual(["selected"]);
  });

  test.for(["open()", "queueMicrotask(open)", "setTimeout(open)"])(
    "a right click whose menu comes up under the pointer by %s",
    async (call) => {
      await page.open(`<p id="row">report.ipynb</p><script>row.oncontextmenu = (event) => {
        const open = () => document.body.insertAdjacentHTML("beforeend", \`<div role="menu"
          style="position: fixed; left: \${event.x - 5}px; top: \${event.y - 5}px; padding: 9px">Rename</div>\`);
        event.preventDefault(); log.push("menu"); ${call} }</script>`);

      const report = await page.act("#row", { ...CLICK, button: "right" });

      expect([report.delivered, report.blocked, await page.log()]).toEqual([true, undefined, ["menu"]]);
    },
  );

  test.for([
    `<script>cell.onmouseover = () => (glow.style.display = "block")</script>`,
    `<script>cell.onmousemove = () => (glow.style.display = "block")</script>`,
    "<style>#grid:hover #glow { display: block }</style>",
  ])("a cell that its hover covers with a highlight: %s", async (how) => {
    await page.open(`<p id="away">Away</p><style>#glow { display: none; position: absolute; inset: 0 }</style>
      <div id="grid" style="position: relative; margin-top: 400px" onclick="log.push('chosen')"><p id="cell">12</p><div id="glow"></div></div>`);
    await page.act("#away", { kind: "hover" });
    await page.change(`document.body.append(document.createRange().createContextualFragment(${JSON.stringify(how)}))`);

    for (const _click of [1, 2]) expect(await page.act("#cell")).toMatchObject({ delivered: true });

    expect(await page.log()).toEqual(["chosen", "chosen"]);
  });

  test("but not a cover without text that has come up by itself", async () => {
    await page.open(`<p id="cell">12</p><div id="shield" hidden onclick="log.push('shield')"
      style="position: absolute; inset: 0 0 auto; height: 60px"></div>`);
    const armed = await page.arm("#cell");
    await page.change("shield.hidden = false");

    expect(await page.send(armed)).toMatchObject({ delivered: false });
    expect([(await page.arm("#cell")).state, await page.log()]).toEqual(["waiting", []]);
  });

  test("a double click on a cell that the first click frames", async () => {
    await page.open(`<div ondblclick="log.push('edit')"><p id="cell" onclick="frame.hidden = false">12</p>
      <div id="frame" hidden style="position: absolute; inset: 0 0 auto; height: 60px"></div></div>`);

    expect(await page.act("#cell", { ...CLICK, clicks: 2 })).toMatchObject({ delivered: true });
    expect(await page.log()).toEqual(["edit"]);
  });
});

describe("a point on a target", () => {
  const CANVAS = `<div style="height: 1500px"></div><div style="height: 300px; overflow: auto">
    <canvas id="board" width="400" height="2000" onclick="log.push([event.offsetX, event.offsetY])"></canvas></div>`;

  test("is measured from its corner, and scrolled to", async () => {
    await page.open(CANVAS);

    for (const intent of [at(0, 0), at(30, 1_700), at(400, 2_000)]) await page.act("#board", intent);

    expect((await page.log()).join(" ")).toBe("0,0 30,1700 399,1999");
  });

  test("must lie on it, and the refusal gives its size", async () => {
    await page.open(CANVAS);

    expect((await page.refusal(page.arm("#board", at(401, 5)))).message).toContain("400 by 2000");
  });

  test("is waited for while something else lies there", async () => {
    await page.open(`<canvas id="board"></canvas><button style="position: fixed; left: 0; top: 0">Delete</button>`);

    expect(await page.arm("#board", at(3, 3))).toMatchObject({ error: { facts: { reason: "covered" } } });
  });

  test("goes to the control that is there, and to no other that takes its place", async () => {
    await page.open(`<div id="bar"><button id="save" onclick="log.push(this.textContent)">Save</button></div>`);
    await page.act("#bar", at(5, 5));
    const armed = await page.arm("#bar", at(5, 5));
    await page.change(`save.outerHTML = "<button onclick=log.push('Delete')>Delete</button>"`);

    expect(await page.send(armed)).toMatchObject({ delivered: false });
    expect(await page.log()).toEqual(["Save"]);
  });
});

test("modifiers are held around a click, and are not the person's", async () => {
  await page.open(`<button>Go</button><script>for (const type of ["keydown", "click", "keyup"])
    addEventListener(type, (event) => log.push([type, event.shiftKey, event.altKey].join()))</script>`);

  await page.act("button", { ...CLICK, modifiers: ["Shift", "Alt"] });

  expect((await page.log()).join(" ")).toBe(
    "keydown,true,false keydown,true,true click,true,true keyup,true,false keyup,false,false",
  );
  expect((await page.signals()).filter(({ type }) => type === "intervention")).toEqual([]);
});

test.for([
  [`<a href="#next"><button id="it">Next</button></a>`, undefined],
  [`<a id="it" href="#next"><button>Next</button></a>`, undefined],
  [`<form><button><b id="it" role="button">Send</b></button></form>`, undefined],
  [`<a href="#next" target="_blank"><button id="it">Next</button></a>`, "Control"],
  [`<button id="it">Open</button>`, "Control"],
] as const)("in a background tab, the key that keeps a new tab behind is held for %s: %s", async ([html, key]) => {
  await page.open(html);

  const armed = await page.arm("#it", { ...CLICK, behind: "Control" });

  expect(armed.state === "armed" && armed.gesture).toEqual(
    expect.objectContaining({ input: "click", ...(key && { behind: key }) }),
  );
  expect(JSON.stringify(armed).includes("Control")).toBe(key !== undefined);
});

test.for([
  "display: none",
  "visibility: hidden",
  "position: relative; left: -9999em",
  "opacity: 0; pointer-events: none",
  "height: 0; overflow: hidden",
])("a row's action that has %s without the pointer names what to hover", async (style) => {
  await page.open(`<style>li:not(:hover) div { ${style} }</style><ul style="margin-top: 500px">
    <li><b>Post</b><div><button onclick="log.push('trashed')">Trash</button></div></ul>`);
  await page.act("ul", { kind: "hover", position: { offset: { x: 1, y: 1 } } });

  const waiting = await page.arm("button", CLICK, { mayHover: true });
  await page.act(`@e${waiting.state === "waiting" && waiting.hover}`, { kind: "hover" });
  await page.send(await page.arm("button", CLICK, { mayHover: true }));

  expect(await page.log()).toEqual(["trashed"]);
});

test("a toolbar that all rows share is not clicked for a row that the agent did not choose", async () => {
  await page.open(`<div style="margin-top: 300px"><ul onmouseover="row = event.target; bar.hidden = false;
      bar.style.top = row.offsetTop + 'px'"><li>Ada<li>Bob<li>Cy</ul>
    <button id="bar" hidden style="position: absolute; right: 0" onclick="log.push(row.textContent)">Delete</button></div>`);
  const waiting = await page.arm("#bar", CLICK, { mayHover: true });
  await page.act(`@e${waiting.state === "waiting" && waiting.hover}`, { kind: "hover", reveals: true });

  for (const _try of [1, 2]) expect((await page.refusal(page.arm("#bar"))).facts.reason).toBe("record");

  await page.act("li:first-child", { kind: "hover" });
  await page.act("#bar");
  expect(await page.log()).toEqual(["Ada"]);
});
