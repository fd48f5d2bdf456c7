import { invalid } from "../../protocol/errors.ts";
import { parseWords } from "../../protocol/words.ts";
import { type Flow, type FlowStep, inStep } from "./format.ts";
import type { Row } from "./rows.ts";
import { splitTemplate } from "./template.ts";

/** Writes a flow as a test for `@playwright/test`. Text from the flow and the rows goes in only as string literals. */

const HELPERS = String.raw`const pattern = (text) => text.trim().replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&").replace(/\s+/g, "\\s*");
const whole = (text) => new RegExp("^\\s*" + pattern(text) + "\\s*$", "i");

/** The matches of a locator in every frame. */
async function matches(page, locate) {
  const found = page.frames().map((frame) => locate(frame).filter({ visible: true }).all().catch(() => []));
  return (await Promise.all(found)).flat();
}

/** Waits for the one match. */
async function find(page, locate) {
  let found = [];
  await expect.poll(async () => (found = await matches(page, locate)).length, { intervals: [20] }).toBe(1);
  return found[0];
}

async function waitFor(page, locate, isThere = true) {
  await expect.poll(async () => (await matches(page, locate)).length > 0, { intervals: [20], timeout: 15_000 }).toBe(isThere);
}

/** Looks in the smallest element that holds both the words and a match. */
function within(words, locate) {
  const text = new RegExp("(?<![\\w-])" + pattern(words) + "(?![\\w-])", "i");
  return (frame) => {
    const holders = frame.locator("*").filter({ has: frame.getByText(text) }).filter({ has: locate(frame) });
    return locate(holders.filter({ hasNot: holders }));
  };
}

function secret(variable) {
  if (!process.env[variable]) throw new Error("Set the environment variable " + variable + ".");
  return process.env[variable];
}`;

/** Roles that only Pillion's views have. */
const LABELLED_ROLES = /^(?:file|color|date|time|month|week|datetime)$/;
const TEXT_ROLES = /^(?:clickable|generic)$/;

const literal = (value: unknown): string => JSON.stringify(value);

export function toPlaywright(flow: Flow, rows: Row[]): string {
  const body = flow.steps.flatMap((step, index) =>
    inStep(index, () => statementsFor(step, flow.steps.slice(index + 1))),
  );
  const hasPopups = flow.steps.some(({ action }) => action === "tab");
  return [
    'import { expect, test } from "@playwright/test";',
    "",
    "// To run it signed in, name a file of Playwright's storage state in STORAGE_STATE.",
    "test.use({ storageState: process.env.STORAGE_STATE });",
    "",
    `const rows = [\n${rows.map(({ values }) => `  ${literal(values)},`).join("\n")}\n];`,
    "",
    "for (const [index, row] of rows.entries()) {",
    `  test(${literal(`${flow.name} `)} + (index + 1), async ({ page }) => {`,
    ...[...(hasPopups ? ["const openers = [];", "let popup;"] : []), ...body].map((line) => `    ${line}`),
    "  });",
    "}",
    "",
    HELPERS,
    "",
  ].join("\n");
}

/** A template as an expression. `wrap` names a function for each value. */
function text(template: unknown, wrap = ""): string {
  const pieces = splitTemplate(String(template)).map((piece) => {
    if (typeof piece === "string") return literal(piece);
    const value = /^[a-z_]\w*$/i.test(piece.name) ? `row.${piece.name}` : `row[${literal(piece.name)}]`;
    return wrap ? `${wrap}(${value})` : value;
  });
  return pieces.join(" + ") || '""';
}

function locator(target: unknown): string {
  const words = parseWords(String(target));
  if (!words) return `(scope) => scope.locator(${text(target)})`;
  const { role, name, within } = words;
  const wanted = `whole(${text(name ?? "")})`;
  const byRole = `getByRole(${literal(role === "image" ? "img" : role)}${name ? `, { name: ${wanted} }` : ""})`;
  const byText = LABELLED_ROLES.test(role ?? "") ? `getByLabel(${wanted})` : `getByText(${wanted})`;
  const locate = `(scope) => scope.${!role || TEXT_ROLES.test(role) || LABELLED_ROLES.test(role) ? byText : byRole}`;
  return within ? `within(${text(within)}, ${locate})` : locate;
}

function node(target: unknown): string {
  return parseWords(String(target)) ? `(await find(page, ${locator(target)}))` : `page.locator(${text(target)})`;
}

/** Playwright must be listening for a dialog or a popup before the step that opens it. */
function statementsFor(step: FlowStep, later: FlowStep[]): string[] {
  const dialogs =
    step.action === "dialog" ? [] : later.slice(0, later.findIndex(({ action }) => action !== "dialog") >>> 0);
  const opensPopup = step.action !== "dialog" && later[dialogs.length]?.tab === "popup";
  return [
    ...((step.expect ?? []) as Record<string, unknown>[]).map(assertion),
    ...dialogs.slice(0, 1).map(() => `page.once("dialog", ${dialogHandler(dialogs)});`),
    ...(opensPopup ? ['popup = page.waitForEvent("popup");'] : []),
    ...actionFor(step),
  ];
}

function dialogHandler([first, ...rest]: FlowStep[]): string {
  const { message, accept, value }: Partial<FlowStep> = first ?? {};
  const next = rest.length > 0 ? ` page.once("dialog", ${dialogHandler(rest)});` : "";
  const answer = accept ? `accept(${value === undefined ? "" : text(value)})` : "dismiss()";
  return `(dialog) => { expect(dialog.message()).toMatch(whole(${text(message)}));${next} return dialog.${answer}; }`;
}

function assertion({ target, field, equals, attribute }: Record<string, unknown>): string {
  if (field === "exists") return `await waitFor(page, ${locator(target)}, ${equals === true});`;
  const read =
    { text: "textContent()", value: "inputValue()", checked: "isChecked()" }[String(field)] ??
    `getAttribute(${literal(attribute)})`;
  return `expect(await ${node(target)}.${read}).toBe(${typeof equals === "string" ? text(equals) : literal(equals)});`;
}

function actionFor(step: FlowStep): string[] {
  const on = step.target === undefined ? "" : node(step.target);
  const list = (items: unknown): string =>
    `[${[items]
      .flat()
      .map((item) => text(item))
      .join(", ")}]`;
  const variable = `SECRET_${String(step.secret).replace(/\W/g, "_").toUpperCase()}`;
  const value = step.secret === undefined ? text(step.value) : `secret(${literal(variable)})`;
  const position = step.x === undefined ? undefined : { x: step.x, y: step.y };
  const options = literal({
    button: step.button,
    clickCount: step.click_count,
    modifiers: step.modifiers,
    position,
  }).replace("{}", "");
  const unsupported =
    ["replace", "path", "side", "until_text"].find((field) => field in step) ?? (step.mode === "drop" && "mode");
  if (unsupported) throw invalid("flow", `Playwright has nothing like ${step.action} with ${unsupported}.`);
  switch (step.action) {
    case "goto":
      return [`await page.goto(${text(step.url, "encodeURIComponent")});`];
    case "click":
    case "hover":
    case "focus":
      return [`await ${on}.${step.action}(${options});`];
    case "fill":
      return [`await ${on}.fill(${value});`];
    case "type":
      return [on ? `await ${on}.pressSequentially(${value});` : `await page.keyboard.type(${value});`];
    case "press":
      return [`await ${on || "page.keyboard"}.press(${literal(step.key)});`];
    case "check":
      return [`await ${on}.setChecked(${step.checked !== false});`];
    case "select":
      return [`await ${on}.selectOption(${list(step.values ?? step.value)});`];
    case "drag":
      return [`await ${on}.dragTo(${node(step.to)});`];
    case "scroll":
      return on ? [`await ${on}.scrollIntoViewIfNeeded();`] : [];
    case "upload":
      return [
        "{",
        `  const target = ${on};`,
        `  if (await target.evaluate((node) => node.type === "file")) await target.setInputFiles(${list(step.files)});`,
        `  else await (await Promise.all([page.waitForEvent("filechooser"), target.click()]))[0].setFiles(${list(step.files)});`,
        "}",
      ];
    case "download":
      return [
        "{",
        `  const [file] = await Promise.all([page.waitForEvent("download"), ${on}.click()]);`,
        "  await file.saveAs(test.info().outputPath(file.suggestedFilename()));",
        "}",
      ];
    case "read":
      return [`console.log(await ${on || 'page.locator("body")'}.innerText());`];
    case "dialog":
      return [];
    case "tab":
      return step.tab === "popup" ? ["openers.push(page);", "page = await popup;"] : ["page = openers.pop() ?? page;"];
    case "wait":
      return [waitFor(step)];
    default:
      throw invalid("flow", `Playwright has nothing like ${step.action}.`);
  }
}

function waitFor(step: FlowStep): string {
  const gone = step.gone ? ", false" : "";
  if (step.type === "text") return `await waitFor(page, (scope) => scope.getByText(${text(step.text)})${gone});`;
  if (step.type === "selector") return `await waitFor(page, ${locator(step.selector)}${gone});`;
  if (step.type === "function") return `await page.waitForFunction(${text(step.script)});`;
  if (step.type !== "url") return 'await page.waitForLoadState("networkidle");';
  const address = `new RegExp((${text(step.url, "encodeURIComponent")}).split("*").map(pattern).join(".*"))`;
  return `await expect(page)${step.gone ? ".not" : ""}.toHaveURL(${address}, { timeout: 15_000 });`;
}
