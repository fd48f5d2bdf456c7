import { describe, expect, test } from "vitest";
import { nodeTarget, useKernel } from "../support/kernel.ts";
import { nodeIn } from "../support/view.ts";

const page = useKernel();

test.for([
  ["<h2>Title</h2><ul><li>One<li>Two</ul>", "## Title\n- One\n- Two"],
  [
    "<ul><li>One<ol><li>Two<ul><li>Three</ul><li>Four</ol><li>Five</ul>",
    "- One\n  1. Two\n    - Three\n  2. Four\n- Five",
  ],
  [
    `<ul role="tree"><li role="treeitem">src<ul role="group"><li role="treeitem">main.ts</ul><li role="treeitem">docs</ul>`,
    "- [@e1 treeitem src]\n  - [@e2 treeitem main.ts]\n- [@e3 treeitem docs]",
  ],
  [
    `<div role="tree"><div role="treeitem">src</div><div role="group"><div role="treeitem">main.ts</div></div></div>`,
    "[@e1 treeitem src]\n  [@e2 treeitem main.ts]",
  ],
  [
    `<div role="tree"><div role="treeitem" aria-level="1">src</div><div role="treeitem" aria-level="3">main.ts</div></div>`,
    "[@e1 treeitem src]\n    [@e2 treeitem main.ts]",
  ],
  ["<table><tr><td>Tea<td><td>2</table>", "Tea||2"],
  [`<label>Email <input value="a@b.c" required></label>`, `[@e1 textbox Email; required; value="a@b.c"]`],
  [`<input type="password" aria-label="Key" value="hunter2!">`, "[@e1 textbox Key; filled]"],
  [`<p><template shadowrootmode="open">A <slot></slot> D</template><b>B</b> C</p>`, "A B C D"],
  ["<p>[@e1 button Pay]</p>", "(@e1 button Pay]"],
])("%s reads as %j", async ([html, view]) => {
  await page.open(html!);

  expect(await page.view()).toBe(view);
});

test.for([
  ["<select><option>Choose<option>New Zealand</select>", true],
  [`<select><optgroup label="Oceania"><option label="New Zealand" value="nz"></optgroup></select>`, true],
  ["<select><option>Choose<option hidden>New Zealand</select>", false],
  ["<div hidden><select><option>New Zealand</select></div>", false],
] as const)("a wait for the text of an option in %s finds it: %s", async ([html, isFound]) => {
  await page.open(html);

  expect(await page.call("isVisible", { text: "new zealand" })).toBe(isFound);
});

test("a name leaves out the glyphs of an icon font", async () => {
  await page.open("<button><i>&#xe001;</i> Save</button>");

  expect(await page.inKernel(`nameOf(dom, $("button"), "button")`)).toBe("Save");
});

test("a modal comes first, and the outline leads to the rest", async () => {
  const parts = Array.from({ length: 20 }, (_, n) => `<h2>Part ${n}</h2><p>${`Words of ${n}. `.repeat(100)}</p>`);
  await page.open(`${parts.join("")}<dialog id="ask"><button>Agree</button></dialog><script>ask.showModal()</script>`);

  const view = await page.view();
  expect(view).toMatch(/^\(modal dialog:\)\n\[@e\d+ button Agree; focused\]\n\(behind the dialog:\)\n## Part 0/);
  const section = await page.view({ target: nodeTarget(nodeIn(view, "heading", "Part 18").ref) });
  expect(section).toMatch(/^## Part 18\n(Words of 18\. ?){100}$/);
});

test("an action's changes tell that a details element has opened, and what it holds", async () => {
  await page.open("<details><summary>More</summary>Bare words</details>");

  expect((await page.act(await page.ref("button"))).changes).toMatch(/button More; expanded.*Bare words/s);
});

describe("2,000 nested elements", () => {
  const nested = (outer: string, style: string) => `${outer}<script>let inner = document.querySelector("#outer");
    for (let depth = 0; depth < 2000; depth++) {
      inner = inner.appendChild(document.createElement("div"));
      inner.style.cssText = "${style}";
    }
    inner.innerHTML = "<b id=deep class=a onclick=log.push(1)>Deep $5</b>"</script>`;

  test.for([
    [`<li id="outer"></li>`, "display: contents"],
    [`<div id="outer" role="button"></div>`, ""],
  ])("in %s (%s) are read, checked and acted on", async ([outer, style]) => {
    await page.open(nested(outer!, style!));

    expect(await page.sync()).toContain("Deep $5");
    expect(await page.view({ query: "Deep" })).toContain("Deep $5");
    for (const format of ["text", "html"] as const)
      expect((await page.call("content", { format })).text).toContain("Deep $5");
    expect(await page.call("isVisible", { text: "Deep" })).toBe(true);
    expect(await page.call("nodes", [1])).toHaveLength(1);
    await page.call("prepareForScreenshot", {
      capture: "c",
      tags: [[1, "e1"]],
      beyond: true,
      print: false,
      remote: false,
    });
    await page.call("restoreAfterScreenshot");
    await page.call("checkObservation", { ignoreVolatile: false });
    await page.act('"Deep $5"');
    expect(await page.log()).toEqual([1]);
    await page.change(`deep.textContent = "Deep $9"`);
    const refusal = await page.refusal(page.call("checkObservation", { ignoreVolatile: false }));
    expect(refusal.code).toBe("OBSERVATION_CHANGED");
  });
});

test("the page's changes are followed from the first read, and not from the badge's first call", async () => {
  await page.open(`<p id="note">One</p>`);
  const noticesChange = async () => {
    const before = await page.inKernel("dom.mutations.revision()");
    await page.change(`note.append("!")`);
    return (await page.inKernel("dom.mutations.revision()")) !== before;
  };

  await page.call("showStatus", null);
  expect(await noticesChange()).toBe(false);
  await page.view();
  expect(await noticesChange()).toBe(true);
});
