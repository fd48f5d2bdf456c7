import { describe, expect, test } from "vitest";
import { CLICK, useKernel } from "../support/kernel.ts";

const page = useKernel();

const PART = `<style>.shut { display: none }</style><div id="part"><p id="line">Calm</p><p id="folded" class="shut">Folded</p>
  <input id="field"><p id="host"><template shadowrootmode="open"><input></template></p><button id="go">Go</button></div>`;
const LINES = `<div id="lines">${"<p>Line <b>bold</b></p>".repeat(1_000)}</div>`;
const PAGES = {
  "a small page": PART,
  "the top of a large page": PART + LINES,
  "the far end of a large page": LINES + PART,
};

const check = (fields = {}) => page.call("checkObservation", { ignoreVolatile: false, ...fields });
const changed = async (fields = {}) => (await page.refusal(check(fields))).facts.changed;

describe.for(Object.entries(PAGES))("on %s", ([, html]) => {
  test("every kind of change is refused, and the next sync accepts it", async () => {
    await page.open(html);
    for (const code of [
      `line.textContent = "Storm"`,
      `line.firstChild.data = ""`,
      `folded.className = ""`,
      `folded.style.display = "none"`,
      `field.value = "Storm"`,
      "field.disabled = true",
      `host.shadowRoot.append("Storm")`,
      `host.shadowRoot.firstChild.value = "Storm"`,
      "go.remove()",
      `const last = part.appendChild(document.createElement("p")); last.id = "last"; last.append("Last")`,
      `last.textContent = ""; last.remove()`,
      `part.attachShadow({ mode: "open" })`,
    ]) {
      // A sync that no check follows ends the recording of the whole page.
      await page.sync();
      await page.sync();
      await check();
      await page.change(code);
      await expect(check(), code).rejects.toMatchObject({ code: "OBSERVATION_CHANGED" });
    }
  });

  test("scripts, empty boxes and hidden text are no change", async () => {
    await page.open(html);
    await page.sync();
    await page.change(`part.append(document.createElement("script"), document.createElement("div"));
      document.head.append(document.createElement("meta")); folded.textContent = "Still folded"`);

    await expect(check()).resolves.toBeNull();
  });

  test("under strict, a target must have been there at the sync", async () => {
    await page.open(`${html}<p id="region">Region</p>`);
    await page.sync();
    await page.change(`part.insertAdjacentHTML("beforeend", "<button id=late>Late</button>")`);
    const observation = { ignoreVolatile: false, observedTarget: true, regions: [{ selector: "#region" }] };

    expect((await page.refusal(page.arm("#late", CLICK, { observation }))).facts.reason).toBe("not_observed");
    expect(await page.act("#go", CLICK, { observation })).toMatchObject({ delivered: true });
  });
});

test("on a large page, the part from the viewport on is compared by content", async () => {
  await page.open(LINES + PART + LINES);
  await page.change("part.scrollIntoView()");
  await page.sync();
  await page.change(`line.style.color = "red"`);
  await check();
  await page.change(`line.textContent = "Storm"`);

  expect(await changed()).toEqual(["- Calm", "+ Storm"]);
});

test("far from the viewport, writes that leave the text as it was pass, and a change of style alone is found", async () => {
  await page.open(LINES + PART);
  await page.sync();
  await page.change(`line.className = "red"; line.textContent = "Calm"`);
  await check();
  await page.sync();
  await page.change(`document.styleSheets[0].insertRule("#go { display: none }")`);

  expect(await changed()).toEqual(["~ a line of text, far from the viewport"]);
});

test("a far restyle that the text cannot judge is refused once, and the next sync records enough to judge it", async () => {
  await page.open(LINES + PART);
  await page.sync();
  await page.change(`field.className = "red"`);
  expect(await changed()).toEqual(["~ input"]);

  await page.sync();
  await page.change(`field.className = "blue"`);
  await expect(check()).resolves.toBeNull();
});

describe("ignore_volatile", () => {
  const waived = { ignoreVolatile: true };
  const tick = async (code: string, times: number[]) => {
    for (const n of times) await page.change(`const n = ${n}; ${code}`);
  };

  test("waives a carousel, a timer, an age and a toast, and nothing else", async () => {
    await page.open(`<div id="slides"><p>One</p><p hidden>Two</p><p hidden>Three</p><p hidden>Four</p></div>
      <p id="timer">04:59</p><p id="age">just now</p><p id="toast" role="status">Copied</p><p id="name">Ada</p>`);
    const turn = "[...slides.children].forEach((slide, index) => (slide.hidden = index !== n))";
    await page.sync();
    await tick(turn, [1, 2]);
    expect(await page.call("observe")).toHaveLength(1);
    await tick(turn, [3]);
    await page.change(`timer.textContent = "04:58"; age.textContent = "1 minute ago"; toast.remove()`);

    await page.refusal(check());
    await check(waived);
    await page.change(`document.getElementById("name").textContent = "Eve"`);
    expect(await changed(waived)).toEqual(["- Ada", "+ Eve"]);
  });

  test.for([0, 1_500])("never waives an amount, beside %i live cells", async (cells) => {
    await page.open(`<p>Total $<b id="price">1</b></p><div id="feed">${"<p><i>0</i></p>".repeat(cells)}</div>`);
    const rewrite = `price.textContent = n; for (const cell of feed.querySelectorAll("i")) cell.textContent = n`;
    await page.sync();
    await tick(rewrite, [2, 3]);
    await page.sync();
    await tick(rewrite, [99]);

    expect(await changed(waived)).toContain("+ 99");
  });
});

test("a check that could not follow every write refuses", async () => {
  await page.open(LINES + PART);
  await page.sync();
  await page.change(
    `for (let count = 0; count < 3000; count++) part.append(document.createElement("i")); line.textContent = "$99"`,
  );

  expect(await changed()).toEqual(["~ more of the page than could be followed"]);
});
