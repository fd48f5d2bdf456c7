import { expect, test } from "vitest";
import { useKernel } from "../support/kernel.ts";

const page = useKernel();

async function rowsOf(html: string, selector?: string) {
  await page.open(html);
  const { columns, rows } = await page.call("rows", {
    target: selector ? { selector } : undefined,
    from: 0,
    maxChars: 100_000,
  });
  return [columns.map(({ name }) => name), ...rows];
}

test("merged cells stand in each row and column that they span, and two header rows name a column together", async () => {
  const table = `<table>
    <tr><th rowspan="2">Region</th><th colspan="2">2026</th></tr><tr><th>H1</th><th>H2</th></tr>
    <tr><th rowspan="2" scope="row">North</th><td>1</td><td>2</td></tr><tr><td colspan="2">closed</td></tr>
    <tr hidden><td>Gone</td><td>0</td><td>0</td></tr><tr><th scope="row">South</th><td></td><td>4</td></tr></table>`;
  expect(await rowsOf(table)).toEqual([
    ["Region", "2026 / H1", "2026 / H2"],
    ["North", "1", "2"],
    ["North", "closed", "closed"],
    ["South", "", "4"],
  ]);
});

test("links get a column, fields give their values, and a password stays hidden", async () => {
  const [columns, ...rows] = await rowsOf(`<table><thead><tr><th>User</th><th>Key</th><th>On</th></tr></thead>
    <tr><td><a href="https://example.test/ada">Ada</a></td><td><input type="password" value="s3cret-value"></td><td><input type="checkbox" checked></td></tr>
    <tr><td>Grace<br>Hopper</td><td><input value="plain"></td><td><input type="checkbox"></td></tr>
    <tfoot><tr><th>User</th><th>Key</th><th>On</th></tr></tfoot></table>`);
  expect(columns).toEqual(["User", "User url", "Key", "On"]);
  expect(rows).toEqual([
    ["Ada", "https://example.test/ada", expect.not.stringContaining("s3cret"), "checked"],
    ["Grace Hopper", "", "plain", ""],
  ]);
});

test("a table that only lays the page out, and a menu, are passed over for the data", async () => {
  const menu = `<nav><ul>${"<li><a href='#'>A long entry of the menu</a></li>".repeat(30)}</ul></nav>`;
  const data = `<table><tr><th>Part</th></tr><tr><td>Bolt</td></tr><tr><td>Nut</td></tr></table>`;
  expect(await rowsOf(`<table><tr><td>${menu}</td><td>${data}</td></tr></table>`)).toEqual([
    ["Part"],
    ["Bolt"],
    ["Nut"],
  ]);
});

test("an ARIA grid with pinned columns is read by its row and column numbers", async () => {
  const row = (index, column, role, text) =>
    `<div role="row" aria-rowindex="${index}"><div role="${role}" aria-colindex="${column}">${text}</div></div>`;
  const grid = `<div role="grid">${row(1, 1, "columnheader", "Id")}${row(1, 2, "columnheader", "Name")}
    ${row(3, 1, "gridcell", "8")}${row(2, 1, "gridcell", "7")}${row(2, 2, "gridcell", "Ada")}${row(3, 2, "gridcell", "Grace")}</div>`;
  expect(await rowsOf(grid)).toEqual([
    ["Id", "Name"],
    ["7", "Ada"],
    ["8", "Grace"],
  ]);
});

test("the parts of cards line up, also where a card lacks one or has several", async () => {
  const card = (name, sale, tags) =>
    `<div class="card"><h3>${name}</h3>${sale ? `<span class="sale">${sale}</span>` : ""}<span class="price">9 €</span><p>${tags.map((tag) => `<i class="tag">${tag}</i>`).join("")}</p></div>`;
  const cards = `<div><h2>Offers</h2>${card("Lamp", "-10%", ["new", "red"])}${card("Desk", "", ["oak"])}${card("Rug", "", [])}</div>`;
  expect(await rowsOf(cards)).toEqual([
    ["title", "sale", "price", "tag"],
    ["Lamp", "-10%", "9 €", "new, red"],
    ["Desk", "", "9 €", "oak"],
    ["Rug", "", "9 €", ""],
  ]);
});

test("a target chooses among tables, and a page without rows says so", async () => {
  const table = (id, count) =>
    `<table id="${id}"><tr><th>${id}</th></tr>${`<tr><td>${id} row</td></tr>`.repeat(count)}</table>`;
  expect(await rowsOf(table("big", 9) + table("small", 1), "#small td")).toEqual([["small"], ["small row"]]);
  await page.open("<p>Nothing here</p>");
  expect(await page.refusal(page.call("rows", { from: 0, maxChars: 100 }))).toMatchObject({ code: "TARGET_MISSING" });
});
