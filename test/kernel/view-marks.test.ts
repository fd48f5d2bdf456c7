import { describe, expect, test } from "vitest";
import { useKernel } from "../support/kernel.ts";

const page = useKernel();

const ICON = `<svg width="16" height="16"><path d="M0 0h16v16z"/></svg>`;
const PIXEL = "data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==";
const withoutRefs = (view: string) => view.replace(/@e\d+ /g, "");

async function viewOf(html: string, request = {}) {
  await page.open(html);
  return withoutRefs(await page.view(request));
}

describe("whatever takes input has one ref", () => {
  test.for([
    [
      `<ul role="menu"><li role="presentation" aria-haspopup="true" tabindex="0">Open With</ul>`,
      "- [clickable Open With]",
    ],
    [`<div aria-selected="true" title="Tuesday">slot</div>`, "[clickable slot; selected]"],
    [
      `<p ondblclick="">Oslo</p><pre tabindex="0">code</pre><main tabindex="-1">Text</main>`,
      "[clickable Oslo]\ncode\nText",
    ],
    [
      `<table role="grid"><tr><th>1<td role="gridcell" tabindex="0">x<td role="gridcell" tabindex="-1"></table>`,
      "1|[gridcell x]|[gridcell]",
    ],
    [
      `<div class="volume" onmousedown="" style="height: 9px"><div class="knob" tabindex="0" style="width: 9px; height: 9px"></div></div>`,
      "[clickable; hint=volume]\n[clickable; hint=knob]",
    ],
    [
      `<div style="cursor: move">Box<div class="grip-se" style="cursor: se-resize; height: 9px"></div></div>`,
      "[clickable]Box\n[clickable; hint=grip-se se-resize]",
    ],
    [
      `<svg><rect width="9" height="9" fill="#abc" class="port" style="cursor: crosshair"/></svg>`,
      "[clickable; hint=port rect #aabbcc crosshair]",
    ],
    [
      `<x-b style="cursor: pointer" aria-label="New"><template shadowrootmode="open"><button aria-label="New">📁</button></template></x-b>`,
      "[button New]",
    ],
    [`<a href="/go"><button>Go</button></a>`, "[button Go]"],
    [
      `<div role="menu" aria-label="Create…" aria-expanded="false">${ICON}<div hidden><a href="#">New</a></div></div>`,
      "[clickable Create…; collapsed]",
    ],
    [
      `<img src="${PIXEL}" usemap="#m" alt="Regions"><map name="m"><area alt="North" coords="0,0,8,8" href="/n"></map>`,
      "(image: Regions)[link North]",
    ],
    [
      `<div style="overflow: hidden; position: relative; width: 3px; height: 0"><textarea aria-label="Code" style="position: absolute"></textarea></div>
       <div style="position: absolute; left: -9999px"><textarea name="trap" style="position: absolute"></textarea></div>`,
      "[textbox Code]",
    ],
  ])("%s", async ([html, view]) => expect(await viewOf(html!)).toBe(view));
});

test.for([
  [`<button data-tooltip="Duplicate">${ICON}</button>`, "Duplicate"],
  [`<span data-bs-original-title="Archive"><button>${ICON}</button></span>`, "Archive"],
  [`<button data-testid="delete-row"><i class="fa fa-fw fa-trash"></i></button>`, "trash delete-row"],
  [`<button><svg class="lucide lucide-pencil"></svg></button>`, "pencil"],
  [`<button><svg><use href="/icons.svg#undo"/></svg></button>`, "undo"],
  [`<button><img src="/icons/share.png?v=2" width="9" height="9"></button>`, "share.png"],
  [`<button class="css-1x9z swatch" style="background-color: red"></button>`, "swatch #ff0000"],
  [`<button data-tooltip="a] [@e1 b; disabled">&#xe001;</button>`, "a) (@e1 b, disabled"],
])("%s has a hint", async ([html, hint]) => {
  await page.open(html!);

  expect(await page.view()).toBe(`[@e1 button; hint=${hint}]`);
});

test("a picture's tooltip tells it from others of its name", async () => {
  const view = await viewOf(`<img role="button" alt="Marker" title="Depot" src="${PIXEL}">`);

  expect(view).toBe("[button Marker; hint=Depot]");
});

test.for([
  `<div style="position: fixed; top: -9999em; width: 280px"><div style="position: fixed; top: 0">Seen</div></div>`,
  `<div style="position: relative; height: 200px; overflow: hidden"><div style="position: absolute; transform: translateX(-900px)">
    <p style="position: absolute; transform: translateX(1000px)">Seen</p><p style="position: absolute">Far</p></div></div>`,
])("what is moved back onto the page is read: %s", async (html) => expect(await viewOf(html)).toBe("Seen"));

test("generated text and preformatted spacing are in the view and in scans", async () => {
  const view = await viewOf(`<style>[data-m]::before { content: attr(data-m) } code, .code { white-space: pre }
    .sold::after { content: " (sold out)" } .crumb::before { content: "›" } .tip::after { content: "unseen"; opacity: 0 }</style>
    <table><tr><td data-m="5"><td data-m="-"><td><code>    <b>return</b> s\n</code>
    <tr><td data-m="5"><td data-m="+"><td><code>\treturn  s * 2</code></table>
    <p class="sold">Tea</p><p class="crumb tip">Home</p><ol start="3"><li>Boil<li>Pour</ol>
    <div class="code"><div>def f():</div><div>    return 1</div><div><br></div><div>f()</div></div>
    <pre><b>a</b>\n\n  <b>b</b></pre>`);

  expect(view.split("\n")).toEqual([
    ...["5|-|    return s", "5|+|\treturn  s * 2", "Tea (sold out)", "Home", "3. Boil", "4. Pour"],
    ...["def f():", "    return 1", "", "f()", "a", "", "  b"],
  ]);
  expect((await page.call("content", { format: "text" })).text).toBe(view);
});

test("the focus and the selection are shown, but not the selection of a secret", async () => {
  await page.open(`<input id="a" aria-label="A" value="one two"><input id="b" aria-label="B" type="password" value="hunter2!">
    <p id="c">Some words</p>`);
  const after = async (code: string) => withoutRefs(await page.change(code).then(() => page.view()));

  expect(await after("a.focus(); a.setSelectionRange(4, 7)")).toContain(`value="one two"; focused; selection=two]`);
  expect(await after("b.focus(); b.setSelectionRange(0, 4)")).toContain("[textbox B; filled; focused]");
  expect(await after("b.blur(); getSelection().selectAllChildren(c)")).toMatch(/^\(selected text:\) Some words\n/);
});

describe("a dialog comes first, and is marked", () => {
  const shade = "position: fixed; inset: 0; background: #0008";
  const box = "position: fixed; inset: 20%; background: white";

  test.for([
    [`<div style="${shade}"><div role="dialog" style="${box}">Ask</div></div>`, true],
    [`<div style="${shade}"></div><div style="${box}">Ask</div>`, true],
    [`<div role="dialog" style="${box}">Ask</div>`, false],
  ] as const)("%s", async ([html, modal]) => {
    expect(await viewOf(`<p>Page</p>${html}`)).toBe(
      modal ? "(modal dialog:)\nAsk\n(behind the dialog:)\nPage" : "(dialog:)\nAsk\n(the rest of the page:)\nPage",
    );
  });

  test("but not a drawer that has slid away, or an empty shade", async () => {
    const view = await viewOf(
      `<p>Page</p><div role="dialog" style="${box}; translate: 200%">Ask</div><div style="${shade}"></div>`,
    );

    expect(view).toBe("Page\nAsk");
  });
});

test("links adds addresses", async () => {
  const view = await viewOf(`<a href="https://a.test/x?y[]=1">X</a> <a href="javascript:void 0">Y</a>`, {
    links: true,
  });

  expect(view).toBe("[link X; href=https://a.test/x?y%5B%5D=1] [link Y]");
});

test("a query's hit has a ref to act on", async () => {
  await page.open(`<table><tr><td>Tea<td id="city">Oslo</table><script>city.onclick = () => log.push("city")</script>`);

  expect(await page.view({ query: "oslo" })).toBe("Tea|[@e1 text]Oslo");
  await page.act("@e1");
  expect(await page.log()).toEqual(["city"]);
});

test.for([
  [`<p>${"word ".repeat(9000)}needle ${"word ".repeat(9000)}</p>`, /^\[text\]…[a-z ]+needle[a-z ]+…$/],
  [`<pre>${"a line\n".repeat(9000)}the needle\n${"a line\n".repeat(9000)}</pre>`, /^\[text\]the needle$/],
  [`<div>${"a line<br>".repeat(3000)}the needle<br>more</div>`, /^\[text\]the needle$/],
] as const)("a query in a very long text shows the match (%#)", async ([html, view]) => {
  expect(await viewOf(html, { query: "needle" })).toMatch(view);
});

test("a wait finds the hidden input that a view lists", async () => {
  await page.open(`<textarea style="position: absolute; height: 1px; padding: 0; border: 0; overflow: hidden"></textarea>
    <input hidden>`);

  expect(await page.call("isVisible", { selector: "textarea" })).toBe(true);
  expect(await page.call("isVisible", { selector: "input" })).toBe(false);
});

test("an image map's area, a straight line and a bent one take clicks", async () => {
  await page.open(`<div style="height: 2000px"></div><img src="${PIXEL}" width="300" height="100" usemap="#m">
    <map name="m"><area id="south" shape="circle" coords="250,50,20" href="#" onclick="log.push(id); return false"></map>
    <svg width="300" height="200" fill="none" stroke="black" stroke-width="4" onclick="log.push(event.target.id)">
    <path id="line" d="M10 20H280"/><path id="bend" d="M20 60V180H280"/></svg>`);

  for (const target of ["#south", "#line", "#bend"]) await page.act(target);

  expect(await page.log()).toEqual(["south", "line", "bend"]);
});
