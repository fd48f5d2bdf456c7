import { expect, test } from "vitest";
import { useKernel } from "../support/kernel.ts";

const page = useKernel();

const PRE = "white-space: pre-wrap";
const CASES: [style: string, html: string, text: string][] = [
  [PRE, "<div>def f():</div><div>    return 1</div><div><br></div><div>f()</div>", "def f():\n    return 1\n\nf()"],
  [PRE, "<div><br></div><div>a</div><div><br></div>", "\na\n"],
  [PRE, "a\n\tb\n\n", "a\n\tb\n"],
  [PRE, "<span>a\n</span><span>\n</span>b", "a\n\nb"],
  [PRE, '<p>\ufeff<span contenteditable="false" aria-hidden="true">Write here</span></p>', ""],
  ["", "\n  <p>One  <b> two</b>\n </p>\n <p>three<br>four<br></p>", "One two\nthree\nfour"],
  ["", "a<div>b</div>c<br><br>d", "a\nb\nc\n\nd"],
  ["", 'Hi <span contenteditable="false">@Ada</span><i hidden>x</i>', "Hi @Ada"],
  ["", "<ul><li>a<li>b</ul><table><tr><td>1<td>2</table>", "a\nb\n1\t2"],
  ["", "<br>", ""],
];

test("an editable element's text is read as its editor means it, and each word of it can be found again", async () => {
  await page.open(
    CASES.map(([style, html], at) => `<div id="e${at}" contenteditable style="${style}">${html}</div>`).join(""),
  );
  for (const [at, [, , text]] of CASES.entries()) {
    expect(await page.inKernel(`currentValue($("#e${at}"))`)).toBe(text);
    for (const { 0: word, index } of text.matchAll(/\w+/g)) {
      const range = JSON.stringify({ from: index, to: index + word.length });
      expect(await page.inKernel(`String(new EditableText($("#e${at}")).rangeOf(${range}))`)).toBe(word);
    }
  }
});

test("a scan keeps an editor's indentation and blank lines", async () => {
  const [style, html, text] = CASES[0]!;
  await page.open(`<div contenteditable style="${style}">${html}</div>`);
  expect((await page.call("content", { format: "text" })).text).toBe(text);
  expect((await page.call("content", { format: "html" })).text).toContain(`<pre><code>${text}</code></pre>`);
});
