import { expect, test } from "vitest";
import { COSTLY_LINKS, eachLink, nodeIn, succeeded, until, useRig } from "../support/index.ts";

const button = (name: string, style = "") =>
  `<button style="${style}" onclick="hit('clicked', '${name}')">${name}</button>`;
const gap = (px: number) => `<div style="height: ${px}px"></div>`;

const launch = useRig("launch");

test("waits for a menu to unfold before it presses an item", async () => {
  const agent = await launch.open(`<button id="show" onclick="menu.animate({ scale: [0.9, 1] }, 400)">Open</button>
    <div id="menu"><button id="item" onpointerdown="hit('unfolding', menu.getAnimations().length)">Item</button></div>`);
  succeeded(await agent.act({ steps: ["#show", "#item"].map((target) => ({ action: "click", target })) }));
  expect(await launch.site.waitFor("unfolding")).toBe(0);
});

test("the second press of a double click does not land on what the first has opened", async () => {
  const agent = await launch.open(`<button id="show" onmousedown="menu.hidden = false">Open</button>
    <div id="menu" hidden onclick="hit('clicked', event.detail)" style="position: fixed; inset: 0">Delete</div>`);
  expect((await agent.click("#show", { click_count: 2 })).error?.details.effect_state).toBe("unknown");
  await agent.sync();
  succeeded(await agent.click("#menu"));
  expect(await launch.site.waitFor("clicked")).toBe(1);
});

test("warns when the press replaces its target, and no click follows", async () => {
  const agent = await launch.open(`<div onmousedown="this.innerHTML = this.innerHTML">${button("Go")}</div>`);
  expect(succeeded(await agent.click("button")).warnings).toEqual([expect.stringContaining("no click")]);
  expect(launch.site.hits("clicked")).toEqual([]);
});

test("names what covers a target, in its own frame or over it, and sends nothing", async () => {
  const frame = launch.site.crossOriginPage(button("Framed"));
  const agent = await launch.open(`${button("Go")}<iframe src="${frame}"></iframe>
    <div style="position: fixed; inset: 0; background: white" onclick="hit('banner')">We use cookies ${button("Done")}</div>`);
  for (const name of ["Go", "Framed"]) {
    const { error } = await agent.click(agent.ref("button", name), { timeout_ms: 1_500 });
    expect(error?.details).toMatchObject({
      reason: "covered",
      effect_state: "none",
      covered_by: expect.stringContaining("We use cookies"),
    });
  }
  const enter = { action: "press", key: "Enter", target: agent.ref("button", "Framed"), timeout_ms: 300 };
  expect((await agent.act(enter)).error?.details.reason).toBe("covered");
  await agent.click(agent.ref("button", "Done"));
  await launch.site.waitFor("banner");
  expect([launch.site.hits("clicked"), launch.site.hits("banner").length]).toEqual([["Done"], 1]);
});

test("a frame that moves under the pointer gets no click on its next row", async () => {
  const rows = ["Ada", "Bob"].map((name) => button(name, "display: block; height: 40px")).join("");
  const agent = await launch.open(
    `<iframe src="${launch.site.page(
      `${rows}<script>onpointermove = () => (frameElement.style.marginTop = "0")</script>`,
    )}" style="margin-top: 40px"></iframe>`,
  );
  succeeded(await agent.click(agent.ref("button", "Ada")));
  expect(await launch.site.waitFor("clicked")).toBe("Ada");
});

test("in a list that has re-sorted, clicks the same record or refuses", async () => {
  const rows = ["Ada", "Bob"].map(
    (name) =>
      `<li><span>${name}</span> <button onclick="hit('deleted', this.parentNode.firstChild.textContent)">Delete</button>`,
  );
  const agent = await launch.open(`<ul id="list">${rows.join("")}</ul>
    <button id="move" onclick="list.append(list.firstChild)">Move</button>
    <button id="swap" onclick="[a, b] = list.querySelectorAll('span'); [a.textContent, b.textContent] = [b.textContent, a.textContent]">Swap</button>`);
  const [ada = ""] = agent.refs("button", "Delete");
  await agent.click("#move");
  succeeded(await agent.click(ada));
  // In one batch, so that no reply tells of the swap.
  const steps = ["#swap", ada].map((target) => ({ action: "click", target }));
  expect((await agent.act({ steps })).error?.details.reason).toBe("record");
  expect(launch.site.hits("deleted")).toEqual(["Ada"]);
});

const FRAME_STYLES = [
  "border: 25px solid; padding: 15px",
  "transform: scale(0.6) rotate(20deg)",
  "zoom: 1.25",
  "zoom: 0.8; rotate: 180deg",
];

eachLink(
  (rig) => {
    // Only the extension's worker can set the browser's zoom from outside.
    const zooms = rig.link === "extension" ? [0.8, 1.25] : [1, 1];
    test.for(zooms.map((zoom, index) => ({ zoom, pixel_ratio: index + 1 })))(
      "lands in nested, scrolled and transformed frames of both origins at zoom $zoom and pixel ratio $pixel_ratio",
      async ({ zoom, pixel_ratio }) => {
        const { site } = rig;
        const frame = (url: string, style: string) =>
          `<iframe src="${url}" style="width: 320px; height: 220px; ${style}"></iframe>`;
        const small = "width: 12px; height: 12px; padding: 0; overflow: hidden; margin-left: 170px";
        const names: string[] = [];
        const nests = FRAME_STYLES.map((style, index) => {
          const serve = (html: string, foreign: boolean) => (foreign ? site.crossOriginPage(html) : site.page(html));
          names.push(`Go${index}`);
          const inner = serve(
            `${gap(500)}${button(`Go${index}`, small)}<input aria-label="Field${index}" oninput="hit('typed', this.value)">${gap(500)}`,
            index % 2 === 0,
          );
          return frame(serve(`${gap(400)}${frame(inner, "border: 9px solid")}${gap(400)}`, index < 2), style);
        });
        const agent = await rig.open(nests.join(gap(500)));
        if (zoom !== 1) await (await rig.browser.worker()).evaluate(`chrome.tabs.setZoom(${agent.tabId}, ${zoom})`);
        succeeded(await agent.call("browser_tab_lifecycle", { action: "emulate", pixel_ratio }));
        await until(async () => (await agent.read({ scope: "page" })).match(/button Go/g)?.length === names.length);
        for (const [index, name] of names.entries()) {
          succeeded(await agent.click(nodeIn(agent.view, "button", name).ref));
          expect(await site.waitFor("clicked", index + 1)).toBe(name);
          succeeded(await agent.fill(agent.ref("textbox", `Field${index}`), name));
          expect(await site.waitFor("typed", index + 1)).toBe(name);
        }
      },
    );
  },
  { links: COSTLY_LINKS },
);
