import { expect, test } from "vitest";
import { useKernel } from "../support/kernel.ts";

const page = useKernel();

const three = (html: (name: string) => string) =>
  ["Ada", "Bob", "Cy"].map((name) => html(name).replaceAll("ID", name === "Bob" ? 'id="it"' : "")).join("");

test.each([
  [
    "a row",
    `<table>${three((name) => `<tr><td>${name}<td>Oslo<td><button>Edit</button><button ID>Delete</button>`)}</table>`,
    "Bob Oslo",
  ],
  ["a card", three((name) => `<div class="card"><div><button ID>Delete</button></div><h3>${name}</h3></div>`), "Bob"],
  [
    "a list of actions in an item",
    `<ul>${three((name) => `<li>${name}<ul><li><button>Edit</button><li><button ID>Delete</button></ul>`)}</ul>`,
    "Bob",
  ],
  [
    "a row of fields",
    `<table>${three((name) => `<tr><td><input type="password" value="pw-${name}"><td><input value="${name}"><td><button ID>Delete</button>`)}</table>`,
    "Bob",
  ],
  [
    "a row with a dotted key",
    `<ul>${three((name) => `<li>${name} <b style="-webkit-text-security: disc">k3y</b> <button ID>Revoke</button>`)}</ul>`,
    "Bob",
  ],
  [
    "a dialog",
    `<dialog open><p>Remove Bob?</p><button>Cancel</button><button id="it">Delete</button></dialog>`,
    "Remove Bob?",
  ],
  [
    "a form's layout",
    `<table>${three((name) => `<tr><td><label>${name} <input ID></label><td>Required`)}</table>`,
    undefined,
  ],
  ["a menu", `<nav><ul>${three((name) => `<li><a ID href="#">${name}</a>`)}</ul></nav>`, undefined],
])("the record of a control in %s", async (_layout, html, record) => {
  await page.open(html);
  expect((await page.arm("#it")).node.record).toBe(record);
});

test("a field that only its value shows to be sensitive is reported as such after the entry", async () => {
  await page.open(`<input id="card"><input id="dots" style="-webkit-text-security: disc"><input id="town">`);
  const isSecret = async (target: string, text: string) => (await page.act(target, { kind: "fill", text })).secret;
  expect([
    await isSecret("#card", "4111111111111111"),
    await isSecret("#dots", "abc"),
    await isSecret("#town", "Oslo"),
  ]).toEqual([true, true, undefined]);
});
