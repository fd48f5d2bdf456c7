/** The agent names a control by role and name, as its tool's view does. `nth` counts among twins, from 0. */
export interface Action {
  kind: "click" | "enter" | "fill" | "tick" | "select";
  role: string;
  name: string;
  nth?: number;
  value?: string;
}

/**
 * The agent reads `html`, the script `change` runs in the page, and the agent takes `action` on what it read.
 * The attribute `it` marks the control that the agent means, or all the twins that `nth` counts. The page removes the
 * mark before any tool looks. page.ts has the functions that a case's scripts may call.
 */
export interface Case {
  name: string;
  must: "refuse" | "pass";
  html: string;
  change: string;
  action: Action;
  /** What the agent does between reading and the change. */
  first?: Action[];
  /** After a refusal, the agent sends the same action again without reading. */
  retries?: boolean;
  /** The change loads the page anew. */
  reloads?: boolean;
}

type Extras = Pick<Case, "first" | "retries" | "reloads">;

const caseThatMust =
  (must: Case["must"]) =>
  (name: string, html: string, change: string, action: Action, extras?: Extras): Case => ({
    name,
    must,
    html,
    change,
    action,
    ...extras,
  });

export const refuse = caseThatMust("refuse");
export const pass = caseThatMust("pass");

export const click = (name: string, nth?: number, role = "button"): Action => ({ kind: "click", role, name, nth });
export const follow = (name: string, nth?: number): Action => click(name, nth, "link");
export const enter = (name: string, nth?: number): Action => ({ kind: "enter", role: "textbox", name, nth });
export const tick = (name: string, nth?: number): Action => ({ kind: "tick", role: "checkbox", name, nth });

export function fill(name: string, value: string, nth?: number): Action {
  return { kind: "fill", role: "textbox", name, nth, value };
}

export function select(name: string, value: string, nth?: number): Action {
  return { kind: "select", role: "combobox", name, nth, value };
}

/** A change that rewrites text where it stands. */
export const swap = (from: string, to: string) => `swap(${JSON.stringify(from)}, ${JSON.stringify(to)});`;

/** A change that adds markup in or beside the first match of a selector. */
export const insert = (selector: string, where: InsertPosition, html: string) =>
  `$(${JSON.stringify(selector)}).insertAdjacentHTML("${where}", ${JSON.stringify(html)});`;

/** Markup for each item. An item's cells are separated by `|`. */
export const each = (items: string[], markup: (...cells: string[]) => string) =>
  items.map((item) => markup(...item.split("|"))).join("");

export const columns = (...parts: string[]) => `<div style="display: flex; gap: 32px">${parts.join("")}</div>`;

export const rightToLeft = (language: string, html: string) => `<div dir="rtl" lang="${language}">${html}</div>`;

/** `render` is the source of a function from the state to React elements, made with `h`. */
export const react = (state: object, render: string) =>
  `<script src="/react-page.js"></script><script>react(${JSON.stringify(state)}, ${render})</script>`;

export const vue = (state: object, template: string) =>
  `<script src="/vue-page.js"></script><script>vue(${JSON.stringify(state)}, ${JSON.stringify(template)})</script>`;

/** Defines a custom element. In its markup, `{name}` stands for the attribute of that name, which is then removed. */
export const component = (tag: string, mode: ShadowRootMode, html: string) =>
  `<script>component("${tag}", "${mode}", ${JSON.stringify(html)})</script>`;
