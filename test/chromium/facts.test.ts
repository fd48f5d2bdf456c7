import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import type { Cdp } from "../support/cdp.ts";
import { Chromium, Site, Teardown, until } from "../support/index.ts";

/** What the design rests on (docs/chromium.md), shown over raw CDP. A failure here means the browser has changed. */

const teardown = new Teardown();
let browser: Chromium;
let site: Site;
let targetId: string;
let cdp: Cdp;

beforeAll(async () => {
  site = teardown.own(await Site.start());
  browser = teardown.own(await Chromium.start());
  targetId = (await browser.tab("about:blank")).id;
});
afterEach(() => cdp.close());
afterAll(() => teardown.close());

async function open(html: string): Promise<void> {
  cdp = await browser.cdp.attach(targetId);
  await cdp.send("Page.enable", {});
  const loaded = cdp.next("Page.loadEventFired");
  await cdp.send("Page.navigate", { url: site.page(html) });
  await loaded;
}

async function inIsolatedWorld(expression: string): Promise<unknown> {
  const frameId = (await cdp.send("Page.getFrameTree")).frameTree.frame.id;
  const { executionContextId: contextId } = await cdp.send("Page.createIsolatedWorld", { frameId });
  return (await cdp.send("Runtime.evaluate", { expression, contextId, returnByValue: true })).result.value;
}

async function click(session: Cdp, timestamp?: number): Promise<void> {
  for (const type of ["mousePressed", "mouseReleased"] as const)
    await session.send("Input.dispatchMouseEvent", { type, x: 50, y: 50, button: "left", clickCount: 1, timestamp });
}

test("input is trusted and keeps the timestamp that it was given; inserted text has none, and no key", async () => {
  await open(`<input autofocus style="width:200px;height:200px"><script>
    const seen = [];
    for (const type of ["pointerdown", "keydown", "beforeinput"])
      addEventListener(type, (event) => seen.push([type, event.isTrusted, performance.timeOrigin + event.timeStamp]));
  </script>`);
  const now: number = await cdp.evaluate("performance.timeOrigin + performance.now()");
  const ahead = now + 3_600_000;

  await until(async () => {
    await cdp.evaluate("seen.length = 0");
    await click(cdp, ahead / 1_000);
    return cdp.evaluate("seen.length");
  });
  await cdp.send("Input.dispatchKeyEvent", { type: "keyDown", key: "a", text: "a", timestamp: (ahead + 500) / 1_000 });
  await cdp.send("Input.insertText", { text: "b" });

  const seen: [string, boolean, number][] = await cdp.evaluate("seen");
  const isStamped = (time: number) => time > now + 1_800_000;
  expect(seen.map(([type, trusted, time]) => [type, trusted, isStamped(time)])).toEqual([
    ["pointerdown", true, true],
    ["keydown", true, true],
    ["beforeinput", true, false],
    ["beforeinput", true, false],
  ]);
  expect(Math.abs(seen[1]![2] - seen[0]![2] - 500)).toBeLessThan(2.5);
});

test("frame and timer ids count up across worlds", async () => {
  await open("");
  const take = "[requestAnimationFrame(() => {}), setTimeout(() => {})]";

  const [frame, timer] = await cdp.evaluate(take);
  expect(await inIsolatedWorld(take)).toEqual([frame + 1, timer + 1]);
});

test("an isolated world's listeners outlive the debugger", async () => {
  await open("");
  await inIsolatedWorld(`addEventListener("probe", (event) => event.preventDefault())`);
  await cdp.close();

  cdp = await browser.cdp.attach(targetId);
  expect(await cdp.evaluate(`dispatchEvent(new Event("probe", { cancelable: true }))`)).toBe(false);
});

test("a dialog holds up every evaluation", async () => {
  await open("");
  const opened = cdp.next("Page.javascriptDialogOpening");
  await cdp.evaluate(`void setTimeout(() => (globalThis.answer = prompt()))`);
  await opened;

  const held = cdp.evaluate("globalThis.answer");
  await cdp.send("Page.handleJavaScriptDialog", { accept: true, promptText: "afterwards" });
  expect(await held).toBe("afterwards");
});

test("a pending navigation holds up every evaluation, which then runs in the new document", async () => {
  await open("<title>Old</title>");
  let answer = (_html: string): void => undefined;
  const url = site.route("/hit/slow", () => new Promise((resolve) => (answer = resolve)));
  const navigated = cdp.send("Page.navigate", { url });
  await site.waitFor("slow");

  const held = cdp.evaluate("location.href");
  await cdp.send("Page.getNavigationHistory").catch(() => undefined);
  answer("<title>New</title>");
  await navigated;
  expect(await held).toBe(url);
});

test("a navigation that the page asks for is announced, and one from the browser is not", async () => {
  await open("");
  const requested = cdp.next("Page.frameRequestedNavigation");
  const loaded = cdp.next("Page.loadEventFired");
  await cdp.send("Page.reload", {});
  await loaded;

  await cdp.evaluate(`void (location = "${site.page("")}")`);
  expect((await requested).reason).toBe("scriptInitiated");
});

test("with focus emulation, a page behind another still has the focus", async () => {
  await open("");
  await cdp.send("Emulation.setFocusEmulationEnabled", { enabled: true });
  const front = await browser.openTab("about:blank");
  const state = () => cdp.evaluate(`document.visibilityState + " " + document.hasFocus()`);

  expect(await state()).toBe("visible true");
  await cdp.send("Emulation.setFocusEmulationEnabled", { enabled: false });
  await until(async () => (await state()) === "hidden false");
  await front.close();
});

test("input sent to a cross-origin frame ignores what lies over it", async () => {
  const inner = site.crossOriginPage(`<script>onclick = () => hit("inner")</script>`);
  await open(`<iframe src="${inner}"></iframe><div style="position:fixed;inset:0" onclick="hit('cover')"></div>`);
  const { targetInfos } = await browser.cdp.send("Target.getTargets", {});
  const frame = await browser.cdp.attach(targetInfos.find(({ url }) => url === inner)!.targetId);

  await until(async () => {
    await click(frame);
    return site.hits("inner").length;
  });
  expect(site.hits("cover")).toEqual([]);
});

test("deep serialization names a closed shadow root that no script can see", async () => {
  await open(`<div><template shadowrootmode="closed">Text</template></div>`);
  const expression = `document.querySelector("div")`;

  const { result } = await cdp.send("Runtime.evaluate", {
    expression,
    serializationOptions: { serialization: "deep" },
  });
  expect(await cdp.evaluate(`${expression}.shadowRoot`)).toBeNull();
  expect(result.deepSerializedValue?.value.shadowRoot.value.mode).toBe("closed");
});
