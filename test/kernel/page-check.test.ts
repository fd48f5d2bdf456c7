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

test("a restyle that cannot be judged is refused once, and the next sync records enough to judge it", async () => {
  await page.open(LINES + PART);
  await page.sync();
  await page.change(`line.className = "red"`);
  expect(await changed()).toEqual(["~ Calm"]);

  await page.sync();
  await page.change(`line.className = "blue"`);
  await expect(check()).resolves.toBeNull();
});

test("a check that could not follow every write refuses", async () => {
  await page.open(LINES + PART);
  await page.sync();
  await page.change(
    `for (let count = 0; count < 3000; count++) part.append(document.createElement("i")); line.textContent = "$99"`,
  );

  expect(await changed()).toEqual(["~ more of the page than could be followed"]);
});
