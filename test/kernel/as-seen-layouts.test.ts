import { expect, test } from "vitest";
import { useKernel } from "../support/kernel.ts";

const page = useKernel();

const twoRows = (order: string, id = "") =>
  `<tr><td id="n${order}">Order ${order}</td></tr><tr><td><button ${id}>Refund</button></td></tr>`;
const ORDERS = `<table>${twoRows("A")}${twoRows("B", "id=go")}${twoRows("C")}</table>`;
const CRUMBS = `<nav><a href="/" id="home">Files</a> / <span id="here" aria-current="page">Old</span></nav><button id="go">Delete folder</button>`;
const NOTICE = `<h1>Profile</h1><button id="go">Save</button><div id="note" style="position: fixed; bottom: 0">Chat with Ada</div>`;
const PANE = `<div><button id="go">Delete</button><div style="position: fixed; bottom: 0"><p id="subject">Chat with Ada</p><p>Details</p></div></div>`;

test.each([
  ["the first row of the target's two", ORDERS, `nB.textContent = "Order Z"`, true],
  ["the first row of another record", ORDERS, `nA.textContent = "Order Z"`, false],
  ["the current entry of the navigation", CRUMBS, `here.textContent = "Taxes"`, true],
  ["another entry of the navigation", CRUMBS, `home.textContent = "Drive"`, false],
  ["a floating line that is rewritten", NOTICE, `note.textContent = "Chat with Bob"`, true],
  ["a hint in a fixed bar that folds away", `<div>${NOTICE}</div>`, "note.hidden = true", false],
  ["the subject of a fixed pane that stays", PANE, "subject.remove()", true],
  ["a floating notice that goes", NOTICE, "note.remove()", false],
])("a change to %s", async (_name, html, change, blocks) => {
  await page.open(html);
  await page.view();
  await page.change(change);
  const outcome = await page.act("#go").then(
    ({ delivered }) => delivered,
    ({ code }) => code,
  );
  expect(outcome).toBe(blocks ? "TARGET_CHANGED" : true);
});
