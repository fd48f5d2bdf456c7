import { expect, test } from "vitest";
import { useKernel } from "../support/kernel.ts";

const page = useKernel();

const LINES = ["  indented <b>&amp; bold</b>", "", "two  spaces, and one at the end ", `"é" 😀`];
const TEXT = Array.from({ length: 120 }, (_, index) => LINES[index % LINES.length]).join("\n");
const LOG_INPUT = `<script>addEventListener("input", ({ isTrusted }) => log.push(isTrusted))</script>`;

const FIELDS = [
  `<textarea id="field">Old</textarea>`,
  `<div id="field" contenteditable></div>`,
  `<div id="field" contenteditable style="white-space: pre-wrap"><p><br></p></div>`,
];

async function fill(html: string, text: string) {
  await page.open(html + LOG_INPUT);
  await page.view();
  return page.act("#field", { kind: "fill", text });
}

test.for(FIELDS)("a long text goes into %s as one edit, and stays text", async (html) => {
  expect((await fill(html, TEXT)).error).toBeUndefined();

  // Where spaces collapse, the browser too keeps them as ones that do not break.
  expect((await page.inKernel(`currentValue($("#field"))`)).replaceAll("\u00a0", " ")).toBe(TEXT);
  expect(await page.log()).toEqual([true]);
  expect(await page.cdp.evaluate(`field.querySelector("b")`)).toBeNull();
});

test("a text area keeps the line breaks at both ends of a long text, and its tabs", async () => {
  const text = `\n\n\t${TEXT}\n\n`;
  await fill(FIELDS[0]!, text);

  expect(await page.cdp.evaluate("field.value")).toBe(text);
});

test("a page that takes the text for itself gets it once", async () => {
  await fill(`<textarea id="field" onbeforeinput="event.preventDefault(); this.value += event.data"></textarea>`, TEXT);

  expect(await page.cdp.evaluate("field.value")).toBe(TEXT);
});

test("a page that enforces Trusted Types gets the text all the same", async () => {
  const policy = `const meta = document.createElement("meta");
    Object.assign(meta, { httpEquiv: "Content-Security-Policy", content: "require-trusted-types-for 'script'" });
    document.head.append(meta);`;
  await fill(`<script>${policy}</script>${FIELDS[0]}`, TEXT);

  expect(await page.cdp.evaluate("field.value")).toBe(TEXT);
});

test("so does one that takes it at the textInput event, as React's onBeforeInput does", async () => {
  const takes = `field.addEventListener("textInput", (event) => { event.preventDefault(); field.value = event.data; log.push("taken") })`;
  await fill(`${FIELDS[0]}<script>${takes}</script>`, TEXT);

  expect([await page.cdp.evaluate("field.value"), await page.log()]).toEqual([TEXT, ["taken"]]);
});
