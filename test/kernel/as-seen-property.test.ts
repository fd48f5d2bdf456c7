import fc from "fast-check";
import { expect, test } from "vitest";
import { PillionError } from "../../src/protocol/errors.ts";
import { useKernel } from "../support/kernel.ts";

const page = useKernel();

const RUNS = process.env.PILLION_EVERY_LINK ? 600 : 60;

/** The things that a page says. `@` stands for the words, and the element with the id `it` holds them. */
const FACTS = [
  "<p id=it>@</p>",
  "<h2 id=it>@</h2>",
  "<p>For <b id=it>@</b> only</p>",
  "<dl><dt>Owner<dd id=it>@</dl>",
  "<div>Note: <a href=/note id=it>@</a></div>",
  "<label>Name <input id=it value='@'></label>",
  "<textarea id=it>@</textarea>",
  "<div><template shadowrootmode=open><i>Slotted</i> <slot></slot></template><span id=it>@</span></div>",
];
const WRAPPERS = [
  "<div>@</div>",
  "<div class=box>@</div>",
  "<section>@</section>",
  "<aside>@</aside>",
  "<header>@</header>",
  "<x-part style='display: block'>@</x-part>",
  "<fieldset>@</fieldset>",
];
/** `@` is what lies around the button, and `%` the same again for another record. */
const SCOPES = [
  "@",
  "<main>@</main><nav><a href=/>Home</a></nav>",
  "<form onsubmit='return false'>@</form>",
  "<p>Behind</p><dialog open>@</dialog>",
  "<ul><li>%</li><li>@</li></ul>",
  "<table><tr><td>@</tr><tr><td>%</tr></table>",
  "<div><div class=card>%</div><div class=card>@</div><div class=card>%</div></div>",
  "<div data-order-id=7>@</div>",
];
const WORDS = ["Ada Lovelace", "Grace", "Заказ 1001", "請求書", "$10.00", "1.299,00 €", "Invoice 7", "فاتورة"];

/** Ways to make `it` say `words`, or nothing. */
const CHANGES = {
  text: "if (isField) it.value = words; else it.textContent = words",
  data: "if (isField) it.value = words; else it.firstChild.data = words",
  replace: "const twin = it.cloneNode(true); twin[isField ? 'value' : 'textContent'] = words; it.replaceWith(twin)",
  remove: "it.remove()",
  hide: "if (isField || it.href) it.remove(); else it.style.display = 'none'",
  swap: `const twin = it.cloneNode(true); twin[isField ? 'value' : 'textContent'] = words; twin.id = '';
    if (isField) it.replaceWith(twin); else { it.hidden = true; it.after(twin) }`,
};
/** What a page does all the time, and what must not be taken for a change. */
const NOISE = {
  nothing: "",
  redraw: "for (const each of document.querySelectorAll('p,h2,dl')) each.replaceWith(each.cloneNode(true))",
  rewrite: "for (const each of document.querySelectorAll('b,h2,dd')) each.textContent = each.textContent",
  restyle: "for (const each of document.querySelectorAll('body *')) each.classList.toggle('lit')",
  add: "go.insertAdjacentHTML('beforebegin', '<p>Welcome back</p>')",
};

const block = fc.record({
  fact: fc.constantFrom(...FACTS),
  words: fc.constantFrom(...WORDS),
  wrappers: fc.array(fc.constantFrom(...WRAPPERS), { maxLength: 2 }),
});
const keyOf = <Table extends object>(table: Table) => fc.constantFrom(...(Object.keys(table) as (keyof Table)[]));
const scenario = fc.record({
  scope: fc.constantFrom(...SCOPES),
  blocks: fc.array(block, { minLength: 1, maxLength: 4 }),
  buttonAt: fc.nat(4),
  buttonWrappers: fc.array(fc.constantFrom(...WRAPPERS), { maxLength: 2 }),
  changed: fc.nat(3),
  change: keyOf(CHANGES),
  noiseBefore: keyOf(NOISE),
  noiseAfter: keyOf(NOISE),
  read: fc.constantFrom(undefined, { interactiveOnly: true }, { target: { selector: "#go" } }),
});

const wrap = (html: string, wrappers: string[]) =>
  wrappers.reduce((inner, wrapper) => wrapper.replace("@", () => inner), html);

test("whatever was shown around a committing target cannot change unnoticed, and noise is not taken for a change", {
  timeout: 600_000,
}, async () => {
  const refuses = () =>
    page.arm("#go").then(
      () => false,
      (error: unknown) => (error instanceof PillionError && error.code === "TARGET_CHANGED") || Promise.reject(error),
    );
  let runs = 0;

  const property = fc.asyncProperty(scenario, async (tried) => {
    const { blocks, changed, read } = tried;
    const chosen = blocks[changed % blocks.length]!;
    const parts = blocks.map((each, index) => {
      const fact = each.fact.replace("@", () => each.words);
      // Three like blocks in a row would be a list, whose records are not around the button.
      return wrap(each === chosen ? fact : fact.replace(" id=it", ""), index % 2 ? [] : each.wrappers);
    });
    const own = parts
      .toSpliced(tried.buttonAt, 0, wrap("<button id=go>Confirm</button>", tried.buttonWrappers))
      .join("");
    const html = tried.scope.replaceAll("%", () => own.replace(/ id=\w+/g, "")).replace("@", () => own);
    if (runs++ % 30 === 0) await page.open("");
    await page.change(
      `const body = document.createElement("body"); body.setHTMLUnsafe(${JSON.stringify(html)}); document.body.replaceWith(body)`,
    );
    await page.view();

    await page.change(NOISE[tried.noiseBefore]);
    expect(await refuses(), "after noise alone").toBe(false);
    await page.call("disarm");
    await page.change(
      `const it = document.getElementById("it"), isField = "value" in it, words = "Mallory 99"; ${CHANGES[tried.change]}`,
    );
    await page.change(NOISE[tried.noiseAfter]);
    // A read of the controls shows a field's new value, a link's new name and a heading.
    if (read && !("interactiveOnly" in read && /input|textarea|href|h2/.test(chosen.fact))) await page.view(read);
    expect(await refuses(), "after the change").toBe(true);

    await page.view();
    expect(await refuses(), "after a new view").toBe(false);
  });
  await fc.assert(property, { seed: Number(process.env.PILLION_SEED ?? 14), numRuns: RUNS });
});
