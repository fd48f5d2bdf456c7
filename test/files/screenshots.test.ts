import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { PNG } from "pngjs";
import { beforeAll, expect, test } from "vitest";
import { type Agent, COSTLY_LINKS, eachLink, type Reply, type Rig, succeeded, until } from "../support/index.ts";
import type { Fields } from "../support/json.ts";
import { type Colour, find, screenshotOf } from "../support/screenshots.ts";

const RED: Colour = [255, 0, 0];
const TAG: Colour = [214, 0, 110];

/** A canvas with a small red square, which reports whether a click was on that. */
const CANVAS = `<canvas id="c" width="400" height="300"></canvas><script>
  const pen = c.getContext("2d"); pen.fillStyle = "red"; pen.fillRect(350, 250, 8, 8);
  c.onclick = (e) => hit("click", {
    onSquare: e.offsetX >= 350 && e.offsetX <= 358 && e.offsetY >= 250 && e.offsetY <= 258,
    ratio: Math.round(devicePixelRatio * 100), trusted: e.isTrusted });
</script>`;

const ZOOMS = { "small.localhost": 0.8, "large.localhost": 1.25 };

/** A late screenshot is drawn from a layer, whose edges scale a shade differently. A letter differs by far more. */
function alike({ data }: PNG, other: PNG | undefined): boolean {
  return data.length === other?.data.length && data.every((value, at) => Math.abs(value - (other.data[at] ?? 0)) < 48);
}

async function shoot(agent: Agent, fields?: Fields): Promise<Reply> {
  return succeeded(await agent.call("browser_screenshot", fields));
}

function clickRed(agent: Agent, shot: Reply): Promise<Reply> {
  const { x, y } = find(screenshotOf(shot), RED);
  return agent.act({ action: "click", capture_id: shot.data.capture_id, x, y });
}

/** Gives each host its zoom, as a person who has pressed Ctrl and plus or minus there. */
async function setZooms(rig: Rig): Promise<void> {
  const zooms = Object.entries(ZOOMS);
  if (rig.link === "launch") {
    const levels = zooms.map(([host, zoom]) => [host, { zoom_level: Math.log(zoom) / Math.log(1.2) }]);
    const folder = join(rig.pillion.home, "profiles/default/Default");
    mkdirSync(folder, { recursive: true });
    const partition = { per_host_zoom_levels: { x: Object.fromEntries(levels) } };
    writeFileSync(join(folder, "Preferences"), JSON.stringify({ partition }));
    return;
  }
  const worker = await rig.browser.worker();
  for (const [host, zoom] of zooms) {
    await rig.browser.openTab(rig.site.page("zoom").replace("127.0.0.1", host));
    await worker.evaluate(
      `chrome.tabs.query({ url: "*://${host}/*" }).then(([tab]) => chrome.tabs.setZoom(tab.id, ${zoom}))`,
    );
  }
}

function screenshots(rig: Rig): void {
  beforeAll(() => setZooms(rig));

  test("clicks a canvas by screenshot at any zoom and pixel ratio, scrolled and in frames", async () => {
    const scrolled = `<div style="height:900px"></div>${CANVAS}<div style="height:900px"></div><script>scrollTo(0, 800)</script>`;
    const framed = `<iframe src="${rig.site.crossOriginPage(CANVAS)}" width="450" height="340"
        style="margin:60px;border:9px solid;padding:7px;transform:scale(1.1) rotate(4deg)"></iframe>`;
    const agent = await rig.open("<p>start</p>");
    let clicks = 0;
    for (const [host, ratio] of [...Object.entries(ZOOMS), ["127.0.0.1", 2] as const]) {
      if (ratio === 2) succeeded(await agent.call("browser_tab_lifecycle", { action: "emulate", pixel_ratio: 2 }));
      for (const [html, target] of [
        [scrolled, "#c"],
        [framed, "iframe"],
      ] as const) {
        succeeded(await agent.goto(rig.site.page(html).replace("127.0.0.1", host), { wait_until: "load" }));
        for (const fields of [{}, { target }]) {
          await agent.sync();
          const shot = await shoot(agent, fields);
          expect(Math.min(shot.data.width, shot.data.height)).toBeLessThanOrEqual(768);
          succeeded(await clickRed(agent, shot));
          expect(await rig.site.waitFor("click", ++clicks), `${host} ${target} ${JSON.stringify(fields)}`).toEqual({
            onSquare: true,
            // Emulation does not reach a frame in another process.
            ratio: target === "iframe" && ratio === 2 ? expect.any(Number) : ratio * 100,
            trusted: true,
          });
        }
      }
    }
  }, 60_000);

  test("a capture serves again and again, until it is stale", async () => {
    const changes = {
      scroll: "window.scrollBy(0, 30)",
      move: "c.style.marginLeft = '20px'",
      replace: "const old = c; old.replaceWith(old.cloneNode()); c.getContext('2d').drawImage(old, 0, 0)",
      cover: "sheet.hidden = false",
      uncover: "sheet.hidden = true",
    };
    const buttons = Object.entries(changes).map(([id, code]) => `<button id="${id}" onclick="${code}">${id}</button>`);
    const agent = await rig.open(`<body style="height:3000px"><h1 id="heading">Board</h1>${CANVAS}${buttons.join("")}
        <button id="rename" onclick="heading.textContent = 'Another board'">rename</button>
        <button id="done" onclick="hit('done')">Done</button>
        <div id="sheet" hidden onclick="hit('click')" style="position:absolute;left:0;top:0;width:400px;height:350px"></div>`);
    const first = await shoot(agent);
    succeeded(await clickRed(agent, first));
    succeeded(await agent.click("#rename"));
    succeeded(await clickRed(agent, first));

    for (const id of Object.keys(changes)) {
      await agent.sync();
      const shot = await shoot(agent);
      succeeded(await agent.click(`#${id}`));
      expect((await clickRed(agent, shot)).error, id).toMatchObject({
        code: "OBSERVATION_CHANGED",
        details: { reason: "stale_capture", effect_state: "none" },
      });
    }
    await agent.sync();
    const unzoomed = await shoot(agent);
    succeeded(await agent.call("browser_tab_lifecycle", { action: "emulate", pixel_ratio: 2 }));
    await agent.sync();
    expect((await clickRed(agent, unzoomed)).error?.details.changed).toEqual(["zoomed"]);
    await agent.click("#done");
    await rig.site.waitFor("done");
    expect(rig.site.hits("click")).toHaveLength(2);
  });

  test("takes a clip, a target in a frame or below the fold, and a whole page, within the limit", async () => {
    const square = `<button style="all:unset;display:block;width:40px;height:30px;background:red" aria-label="Red"></button>`;
    const agent = await rig.open(`<body style="margin:0"><iframe src="${rig.site.crossOriginPage(square)}"></iframe>
        <div style="height:4000px"></div><div id="low" style="margin:auto;width:50px;height:20px;background:red"></div>
        <p id="none" hidden></p>`);
    await agent.read().then((view) => (agent.view = view));
    const redOf = async (fields: Fields): Promise<number[]> => {
      const screenshot = screenshotOf(await shoot(agent, fields));
      return [screenshot.width, screenshot.height, find(screenshot, RED).count];
    };
    expect(await redOf({ target: agent.ref("button", "Red") })).toEqual([40, 30, 1_200]);
    expect(await redOf({ target: "#low" })).toEqual([expect.closeTo(50, -0.5), 20, 1_000]);
    expect(await redOf({ clip: { x: 0, y: 0, width: 20, height: 20 } })).toEqual([20, 20, 100]);
    expect((await redOf({ full_page: true }))[1]).toBe(1_568);
    expect((await agent.call("browser_screenshot", { target: "#none" })).error?.code).toBe("TARGET_NOT_READY");

    const saved = await shoot(agent, { full_page: true, output: "shots/whole.png" });
    expect(saved.images).toEqual([]);
    const whole = PNG.sync.read(readFileSync(join(rig.pillion.cwd, "shots/whole.png")));
    expect([whole.height > 4_000, find(whole, RED).count]).toEqual([true, 2_200]);
    await shoot(agent, { output: "small.jpg" });
    expect(readFileSync(join(rig.pillion.cwd, "small.jpg")).toString("hex", 0, 2)).toBe("ffd8");
    expect((await agent.call("browser_screenshot", { output: "small.jpg" })).error?.details.reason).toBe("output");
  });

  test("a picture of noise stays under the megabyte that some clients take", async () => {
    const agent = await rig.open(`<canvas id="c" width="1200" height="740"></canvas><script>
      const noise = new ImageData(1200, 740);
      noise.data.forEach((_, index) => (noise.data[index] = index % 4 === 3 ? 255 : Math.random() * 256));
      c.getContext("2d").putImageData(noise, 0, 0)</script>`);

    const { raw } = await shoot(agent);
    expect(JSON.stringify(raw).length).toBeLessThan(1_000_000);
    expect(raw.content[1]).toMatchObject({ mimeType: "image/jpeg", data: expect.stringMatching(/^\/9j\//) });
  });

  test("draws refs only when asked", async () => {
    const agent = await rig.open(`<button style="all:unset;color:#fff;margin:40px" onclick="hit('go')">Go</button>`);
    const annotated = await shoot(agent, { annotate: true });
    expect(find(screenshotOf(annotated), TAG).count).toBeGreaterThan(50);
    succeeded(await agent.click(agent.ref("button", "Go")));
    await rig.site.waitFor("go");
    const plain = screenshotOf(await shoot(agent));
    expect(find(plain, [255, 255, 255]).count).toBe(plain.width * plain.height);
  });

  test("shows nothing of a password, a code or a card number", async () => {
    const pageWith = (password: string, code: string, card: string, name: string): string => {
      const fields = `<input name="password" value="${password}"><input autocomplete="one-time-code" value="${code}"><input value="${card}"><p style="font-family:monospace">Card ${card}</p>`;
      const closed = `<div><template shadowrootmode="closed">${fields}</template></div>`;
      const frames = [rig.site.page(closed), rig.site.crossOriginPage(fields + closed)].map(
        (url) => `<iframe src="${url}"></iframe>`,
      );
      return `<title>Pay</title><style>* { font: 14px monospace } .stubborn { background: none !important; color: #000 !important }</style>
          <input value="${name}">${fields}<input class="stubborn" name="password" value="${password}">${closed}${frames.join("")}
          <div style="height:1500px"></div>${fields}${frames.join("")}`;
    };
    const agent = await rig.open("<p>start</p>");
    const looks = async (html: string): Promise<{ screenshots: PNG[]; pdf: string }> => {
      succeeded(await agent.goto(rig.site.page(html), { wait_until: "load" }));
      const screenshots = [await shoot(agent), await shoot(agent, { full_page: true })];
      await shoot(agent, { output: "page.pdf", overwrite: true });
      const pdf = readFileSync(join(rig.pillion.cwd, "page.pdf"), "latin1").replace(/\(D:\d+[^)]*\)/g, "");
      return { screenshots: screenshots.map(screenshotOf), pdf };
    };
    const one = await looks(pageWith("tr0ub4dor&3", "492817", "4111111111111111", "Ada"));
    const same = async (html: string): Promise<boolean[]> => {
      const { screenshots, pdf } = await looks(html);
      return [...screenshots.map((screenshot, index) => alike(screenshot, one.screenshots[index])), pdf === one.pdf];
    };
    expect(await same(pageWith("hunter2-xyz", "730561", "5555555555554444", "Ada"))).toEqual([true, true, true]);
    expect(await same(pageWith("tr0ub4dor&3", "492817", "4111111111111111", "Bob"))).toEqual([false, false, false]);
  }, 60_000);

  test("blanks a frame on a denied site", async ({ onTestFinished }) => {
    const agent = await rig.open(
      `<iframe src="${rig.site.crossOriginPage('<body style="background:red">')}"></iframe>`,
    );
    await until(async () => find(screenshotOf(await shoot(agent)), RED).count > 0);

    rig.pillion.configure({ deny_sites: ["localhost"] });
    onTestFinished(() => rig.pillion.configure({ deny_sites: [] }));

    const after = await shoot(agent);
    expect(find(screenshotOf(after), RED).count).toBe(0);
    expect(after.warnings).toHaveLength(1);
  });
}

// A launched browser gets its zoom from its profile, which a headless one ignores.
for (const link of COSTLY_LINKS) eachLink(screenshots, { links: [link], headed: link === "launch" });
