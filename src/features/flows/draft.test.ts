import { expect, test } from "vitest";
import type { NamedTarget } from "../../protocol/flows.ts";
import { draftFlow } from "./draft.ts";
import type { TakenStep } from "./trail.ts";

/** Trails written by hand, for the turns that a browser test would take long to make. */

const SITE = "https://a.test";

function taken(
  path: string,
  step: TakenStep["step"],
  target?: string,
  more: Partial<TakenStep> = {},
  traits: Partial<NamedTarget> = {},
): TakenStep {
  const [, role = "", name = ""] = /^(\w+) "(.*?)"/.exec(target ?? "") ?? [];
  const flags = { isVisible: true, isLink: role === "link", inNavigation: false, isChoice: false, isUncertain: false };
  const named = target === undefined ? undefined : { ref: 1, target, role, name, recordTexts: [], ...flags, ...traits };
  return {
    step,
    target: named,
    tab: "1",
    inPopup: false,
    url: SITE + path,
    page: path.length,
    before: ["Form"],
    wrote: false,
    asked: false,
    ...more,
  };
}

const fill = (path: string, name: string, value: string, traits?: Partial<NamedTarget>) =>
  taken(path, { action: "fill", value }, `textbox "${name}"`, {}, traits);
const click = (path: string, target: string, more?: Partial<TakenStep>, traits?: Partial<NamedTarget>) =>
  taken(path, { action: "click" }, target, more, traits);
const leadsTo = (path: string, ...lines: string[]) => ({
  asked: true,
  after: { url: SITE + path, tab: "1", lines, notices: [], headings: [] },
});
const saves = (path: string, ...lines: string[]) => ({ ...leadsTo(path, ...lines), wrote: true });
const draft = (...trail: TakenStep[]) => draftFlow("a", trail, (text) => text).flow;
const outline = (...trail: TakenStep[]) => draft(...trail).steps.map(({ url, target, text }) => url ?? target ?? text);

test("a search whose result is used stays, and the row is named by what was searched for", () => {
  const row = { recordTexts: ["Paid", "ORD-17"] };
  expect(
    outline(
      fill("/orders", "Find", "ORD-17"),
      click("/orders", 'button "Go"', leadsTo("/orders?q=ORD-17")),
      click("/orders?q=ORD-17", 'link "Open" in "Paid"', { asked: true }, row),
      click("/orders/9", 'link "Shipping"', { asked: true }),
      click("/orders/9/ship", 'button "Ship"', saves("/orders/9/ship", "Form", "Shipped at 10:42 today")),
    ),
  ).toEqual([
    `${SITE}/orders`,
    'textbox "Find"',
    'button "Go"',
    'link "Open" in "{{find}}"',
    'link "Shipping"',
    'button "Ship"',
    "Shipped at",
  ]);
});

test("a search that is left through the navigation goes", () => {
  expect(
    outline(
      fill("/posts", "Find", "users"),
      click("/posts", 'button "Go"', leadsTo("/posts?s=users")),
      click("/posts?s=users", 'link "Users"', { asked: true }, { inNavigation: true }),
      fill("/users", "Name", "Ada"),
      click("/users", 'button "Add"', saves("/users", "Form", "Ada")),
    ),
  ).toEqual([`${SITE}/users`, 'textbox "Name"', 'button "Add"', "{{name}}"]);
});

test("both pages of a wizard stay, although their buttons read alike", () => {
  expect(
    outline(
      fill("/new", "Name", "Ada"),
      click("/new", 'button "Next"', { ...saves("/new"), before: ["Form", "Name"] }),
      fill("/new", "City", "Bath"),
      click("/new", 'button "Next"', { ...saves("/new", "Welcome"), before: ["Form", "City"] }),
    ).slice(1),
  ).toEqual(['textbox "Name"', 'button "Next"', 'textbox "City"', 'button "Next"', "Welcome"]);
});

test("no value reaches the file from a sensitive field, or from one that Tab has led to", () => {
  const flow = draft(
    fill("/new", "PIN", "4711", { secret: "other" }),
    taken("/new", { action: "type", value: "ada\thunter\n" }, 'textbox "User"', saves("/new", "Hello hunter")),
  );

  expect(JSON.stringify(flow)).not.toMatch(/4711|hunter/);
  expect(flow.steps.slice(1, 3)).toMatchObject([{ secret: "a-pin" }, { value: "{{user}}\t{{user_2}}\n" }]);
});

test("a click that opens a dialog is never marked as saving nothing, as the dialog may be gone one day", () => {
  const { steps } = draft(
    click("/", 'button "More"'),
    click("/", 'button "Delete"'),
    taken("/", { action: "dialog", message: "Sure?", accept: true }, undefined, saves("/", "Deleted")),
  );

  expect(steps.map(({ commit }) => commit)).toEqual([undefined, false, undefined, undefined, undefined]);
});

test("two fields that got the same value are two parameters", () => {
  const trail = [
    fill("/", "Name", "ada"),
    fill("/", "Username", "ada"),
    click("/", 'button "Add"', saves("/", "Added")),
  ];
  expect(draft(...trail).params).toEqual(["name", "username"]);
});

test("a download and a last choice that wrote to the site are commits", () => {
  const { steps } = draft(
    fill("/", "Name", "Ada"),
    click("/", 'button "Issue"', { wrote: true, download: "invoice.pdf" }),
    taken("/", { action: "select", value: "Bob" }, 'combobox "Assignee"', { wrote: true }),
  );

  expect(steps.filter(({ commit }) => commit).map(({ action }) => action)).toEqual(["download", "select"]);
});

const notesOn = (...trail: TakenStep[]) => draftFlow("a", trail, (text) => text).notes.join("\n");

test("a commit that is left out as an earlier try is told of", () => {
  const round = [fill("/", "Name", "Ada"), click("/", 'button "Add"', saves("/", "Added"))];
  expect(notesOn(...round, ...round)).toContain("A commit was made twice");
  expect(notesOn(...round)).toBe("");
});

test("a wait for nothing but an entered value is told of", () => {
  expect(notesOn(fill("/", "Name", "Ada L"), click("/", 'button "Add"', saves("/", "Form", "Ada L")))).toContain(
    "It waits only for a value",
  );
});

test("a drag that ended on no node is left out and told of, also where it was the only step", () => {
  const stroke = taken("/", { action: "drag" }, 'img "Signature"');
  const send = click("/", 'button "Send"', saves("/", "Sent"));
  expect(outline(stroke, send)).not.toContain('img "Signature"');
  expect(notesOn(stroke, send)).toContain('The drag of img "Signature" was left out');
  expect(() => draft(stroke)).toThrow('The drag of img "Signature" was left out');
});
