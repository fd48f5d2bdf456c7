import { expect, test } from "vitest";
import { type Agent, succeeded, useRig } from "../support/index.ts";
import type { Fields } from "../support/json.ts";

const rig = useRig("launch");

const scroll = async (agent: Agent, fields: Fields) => succeeded(await agent.act({ action: "scroll", ...fields })).data;
const numbered = (count: number, label = (index: number) => `Row ${index}`) =>
  Array.from({ length: count }, (_, index) => label(index));

/** A list that draws only what is in sight, on a ring of recycled nodes, under a sticky header. */
const recycling = (rows: string[], { late = false, extra = 0 } = {}) => `
  <div id="list" style="height: 300px; overflow: auto">
    <div style="position: sticky; top: 0; z-index: 1; height: 20px; background: white">Header</div>
    <div id="inner" style="position: relative; height: ${rows.length * 30}px"></div></div>
  <script>
    const rows = ${JSON.stringify(rows)}, size = ${12 + extra * 2};
    inner.innerHTML = '<div style="position: absolute; height: 30px"></div>'.repeat(size);
    function draw() {
      const first = Math.max(0, Math.min(Math.floor(list.scrollTop / 30) - 1 - ${extra}, rows.length - size));
      for (let row = first; row < first + size; row++) {
        inner.children[row % size].style.top = row * 30 + "px";
        inner.children[row % size].textContent = rows[row];
      }
    }
    list.onscroll = ${late ? "() => setTimeout(draw, 80)" : "draw"};
    draw();
  </script>`;

test("a scroll returns what comes into sight, and says when the end is reached", async () => {
  const agent = await rig.open(
    numbered(200)
      .map((row) => `<p>${row}`)
      .join(""),
  );
  const down = await scroll(agent, { direction: "down" });
  expect([down.at_end, /Row 0\b/.test(down.view), /Row 2\d\b/.test(down.view)]).toEqual([false, false, true]);
  expect(await scroll(agent, { direction: "bottom" })).toMatchObject({
    at_end: true,
    view: expect.stringContaining("Row 199"),
  });
  expect(await scroll(agent, { direction: "up", until_text: "row 17 " })).toMatchObject({
    found: true,
    view: expect.stringContaining("Row 17"),
  });
  expect(await scroll(agent, { until_text: "absent" })).toMatchObject({ found: false, at_end: true });
});

test.for([{}, { late: true }, { extra: 5 }])(
  "collects recycled rows once each, though many are alike: %o",
  async (options) => {
    const rows = numbered(120, (index) => (index % 40 < 25 ? "Same" : `Row ${index}`));
    const agent = await rig.open(recycling(rows, options));
    const { view, at_end } = await scroll(agent, { target: "#list", collect: true });
    expect([view.split("\n"), at_end]).toEqual([["Header", ...rows], true]);
  },
);

test("collects upwards, and goes on after max_chars without a gap", async () => {
  const rows = numbered(100);
  const agent = await rig.open(recycling(rows, { extra: 3 }));
  await scroll(agent, { target: "#list", direction: "bottom" });
  let lines: string[] = [];
  for (let more = true; more; ) {
    const { view, stopped } = await scroll(agent, { target: "#list", direction: "up", collect: true, max_chars: 250 });
    expect(view.length).toBeLessThanOrEqual(250);
    lines = [...view.split("\n"), ...lines];
    more = stopped !== undefined;
  }
  expect(lines.filter((line) => line !== "Header")).toEqual(rows);
});

test("collects an endless page that fetches more at its end", async () => {
  const rows = numbered(120);
  const more = rig.site.route("/more", ({ data }, response) => {
    response.end(
      rows
        .slice(Number(data.from), Number(data.from) + 40)
        .map((row) => `<p>${row}`)
        .join(""),
    );
  });
  const agent = await rig.open(`<div id="feed">${rows
    .slice(0, 40)
    .map((row) => `<p>${row}`)
    .join("")}</div><div id="end">Loading</div>
    <script>new IntersectionObserver(async ([{ isIntersecting }]) => {
      if (isIntersecting) feed.insertAdjacentHTML("beforeend", await (await fetch("${more}?from=" + feed.children.length)).text());
    }).observe(end)</script>`);
  expect((await scroll(agent, { collect: true })).view.match(/Row \d+/g)).toEqual(rows);
});
