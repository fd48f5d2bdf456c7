import { expect, test } from "vitest";
import { piecesOf } from "./markdown-pieces.ts";

const htmlOf = (html: string, size: number): string[] => piecesOf(html, size).map((piece) => piece.html);

test("cuts between blocks, opens their containers again, and keeps a numbered list whole", () => {
  const list = "<ol><li>ccc</li><li>ddd</li></ol>";
  const html = `<div id="a"><p>one<br><b>two</b></p>${list}<ul><li>e</li><li>f</li></ul></div>end`;

  expect(htmlOf(html, 12)).toEqual([
    `<div id="a"><p>one<br><b>two</b></p>`,
    `<div>${list}`,
    "<div><ul><li>e</li>",
    "<div><ul><li>f</li></ul>",
    "<div></div>end",
  ]);
  expect(htmlOf(html, html.length)).toEqual([html]);
});

test("cuts a table between rows, unless a cell may span them", () => {
  const row = "<tr><td><p>a</p></td><td>b</td></tr>";
  const table = `<table><tbody>${row}${row}</tbody></table>`;
  const spanned = table.replace("<td>", '<td rowspan="2">');

  expect(piecesOf(table, 20).slice(0, 2)).toEqual([
    { html: `<table><tbody>${row}`, continuesTable: false },
    { html: `<table><tbody>${row}</tbody></table>`, continuesTable: true },
  ]);
  expect(htmlOf(spanned, 20)[0]).toBe(spanned);
});
