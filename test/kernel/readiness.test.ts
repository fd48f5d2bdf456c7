import { expect, test } from "vitest";
import { useKernel } from "../support/kernel.ts";

const page = useKernel();

const button = (name: string, style = "") => `<button style="${style}" onclick="log.push('${name}')">${name}</button>`;
const gap = (px: number) => `<div style="height: ${px}px"></div>`;

const AWKWARD: Record<string, string> = {
  "under a sticky header and above a banner": `<style>html { scroll-behavior: smooth }</style>
    <header style="position: sticky; top: 0; height: 60vh; background: white">Header</header>
    <footer style="position: fixed; inset: auto 0 0; height: 20vh; background: white">Banner</footer>
    ${gap(2_000)}${button("Go")}${gap(2_000)}`,
  "in nested scrollers": `${gap(1_500)}<div style="height: 200px; overflow: auto">${gap(900)}
    <div style="width: 200px; overflow: auto">${button("Go", "margin-left: 900px")}</div>${gap(900)}</div>`,
  "that is sliding in": `<style>@keyframes in { from { translate: 600px } }</style>${button("Go", "animation: in 1s")}`,
  "that never stops moving": `<style>@keyframes sway { to { translate: 60px } }</style>${button("Go", "width: 100px; animation: sway 1s infinite alternate")}`,
  "that wraps across lines": `<p style="width: 20ch; font: 16px/3 monospace">aaaaaaaaaaaaaaaaa <a role="button" aria-label="Go" onclick="log.push('Go')">G o</a></p>`,
  "that has no box of its own": `<a role="button" style="display: contents" onclick="log.push('Go')">Go</a>`,
  "that is stretched over its card": `<style>a::after { content: ""; position: absolute; inset: 0 }</style>
    <div style="position: relative; height: 80px"><a role="button" aria-label="Go" onclick="log.push('Go')"></a></div>`,
  "whose parent captures the pointer": `<div onpointerdown="this.setPointerCapture(event.pointerId)" onclick="log.push('Go')"><button>Go</button></div>`,
  "that is a ring": `<svg width="200" height="200"><circle role="button" aria-label="Go" onclick="log.push('Go')" cx="100" cy="100" r="90" fill="none" stroke="black" stroke-width="4" /></svg>`,
  "with another control at its centre": `<div role="button" aria-label="Go" style="display: inline-block; padding: 30px" onclick="event.target === this && log.push('Go')">${button("Delete")}</div>`,
};

test.for(Object.entries(AWKWARD))("clicks a target %s", async ([, html]) => {
  await page.open(html);

  expect(await page.act(await page.ref("button", "Go"))).toMatchObject({ delivered: true });
  expect(await page.log()).toEqual(["Go"]);
});

test.for([
  ["hidden", "It has display: none", `<input id="it" hidden>`],
  ["hidden", "An element around it has display: none", `<p hidden><input id="it"></p>`],
  ["hidden", "visibility: hidden", `<input id="it" style="visibility: hidden">`],
  ["hidden", "no point of it could be scrolled", `<input id="it" style="position: fixed; left: -900px">`],
  ["disabled", "the disabled attribute", `<fieldset disabled><input id="it"></fieldset>`],
  ["disabled", "An element around it has inert", `<p inert><input id="it"></p>`],
  ["disabled", "It has aria-disabled=true", `<input id="it" aria-disabled="true">`],
  ["readonly", "readonly", `<input id="it" readonly>`],
  ["covered", "another element takes the click", `<input id="it"><div style="position: fixed; inset: 0">Wait</div>`],
] as const)("a target that is %s says what was found: %s", async ([reason, found, html]) => {
  await page.open(html);

  expect(await page.arm("#it", { kind: "fill", text: "x" })).toMatchObject({
    state: "waiting",
    error: { code: "TARGET_NOT_READY", facts: { reason, found: expect.stringContaining(found) } },
  });
});

test("the advice for a target that takes no text names its tools as data", async () => {
  await page.open("<button>Go</button>");

  const { facts } = await page.refusal(page.arm("button", { kind: "fill", text: "x" }));
  expect(facts.recovery).toContainEqual({ tool: "browser_interact", action: "click" });
});
