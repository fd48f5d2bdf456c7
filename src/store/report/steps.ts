import type { Fact, RecordedEntry, RecordedNode, RecordedStep } from "../runs/events.ts";
import { type Content, html, quoted } from "./html.ts";

/** Puts an action into words: what was done, to which control, in which record and with what. */

export type Step = Omit<RecordedStep, "duration_ms">;

/** A longer value stands below its step. */
const MAX_INLINE = 120;

const VERBS = new Map([
  ["hover", "Point at"],
  ["focus", "Put the focus in"],
  ["read", "Read"],
  ["export_rows", "Export the rows of"],
]);

const RESULTS = new Map([
  ["reformatted", "The page made it"],
  ["dialog", "The page asked"],
  ["popups", "Opened a tab"],
  ["file", "Saved as"],
  ["rejected", "The server did not accept"],
]);

export function sentenceCase(name: string): string {
  return name.replaceAll("_", " ").replace(/^./, (first) => first.toUpperCase());
}

/** Text that the agent gave, set apart from the report's words and the page's. */
export function given(text: Fact | undefined): Content {
  return text !== undefined && text !== null && html` <kbd>${String(text)}</kbd>`;
}

export function control({ target, role, label, record, after }: RecordedNode): Content {
  const hasRole = role && role !== "generic" && role !== "text";
  const name = label || hasRole ? [hasRole && ` ${role}`, quoted(label)] : given(target);
  if (!name) return undefined;
  return [
    name,
    record && html` in <q class="record">${record}</q>`,
    after && html` after <q class="record">${after}</q>`,
  ];
}

function isLong(value = ""): boolean {
  return value.length > MAX_INLINE || value.includes("\n");
}

function value({ value, hidden }: RecordedEntry, { action, secret }: Step): Content {
  if (secret) return [" the stored secret", given(secret)];
  if (hidden) return html` <i class="hidden">${action === "press" ? "a key" : "text"} that is not recorded</i>`;
  if (action === "type") return given(value?.replaceAll("\n", " ⏎ ").replaceAll("\t", " ⇥ ").trimEnd());
  return action === "fill" && isLong(value) ? " the text below" : given(value);
}

function clickVerb({ button, click_count: clicks }: NonNullable<Step["options"]>): string {
  const kind = clicks === 2 ? "double" : clicks === 3 ? "triple" : button;
  return kind ? sentenceCase(`${kind}-click`) : "Click";
}

function after(word: string, content: Content): Content {
  return content ? [` ${word}`, content] : undefined;
}

function phrase(step: Step): Content {
  const { action = "", options = {}, further = [] } = step;
  const [target, text] = [control(step), value(step, step)];
  switch (action) {
    case "click":
      return [clickVerb(options), target];
    case "check": {
      // 0.1.0 recorded neither the target as it was given nor which of the two was asked for.
      const verb = step.target === undefined ? "Tick or untick" : options.checked === false ? "Untick" : "Tick";
      return [verb, target];
    }
    case "fill":
      if (options.replace !== undefined)
        return ["Replace", given(options.replace), " with", step.value === "" ? " nothing" : text, after("in", target)];
      return step.value === "" ? ["Clear", target] : ["Fill", target, after("with", text)];
    case "type":
      return [
        ["Type", text, after("into", target)],
        further.map((entry) => [", then", value(entry, step), after("into", control(entry))]),
      ];
    case "select":
      return ["Choose", step.value === "" ? " nothing" : text, after("in", target)];
    case "select_text":
      return ["Select", text, after("in", target)];
    case "press":
      return ["Press", text || " a key", after("in", target)];
    case "upload":
      return ["Upload", text, after("to", target)];
    case "download":
      return ["Download", text, after("from", target)];
    case "drag":
      return ["Drag", target, after(options.side ? `to just ${options.side}` : "to", step.to && control(step.to))];
    case "scroll":
      return [
        "Scroll",
        target,
        options.direction ? ` ${options.direction}` : "",
        after("to", given(options.until_text)),
      ];
    case "dialog": {
      const verb = options.accept === undefined ? "Answer" : options.accept ? "Accept" : "Dismiss";
      return [verb, " the dialog", target, after("with", text)];
    }
    case "goto":
      return ["Open", text || " a page"];
    case "wait":
      return [
        "Wait for",
        given(options.text ?? options.selector) || text || " the page",
        options.gone === true && " to go",
      ];
    default:
      return [VERBS.get(action) ?? sentenceCase(action), target || (action === "read" && " the page")];
  }
}

export function stepHeadline(step: Step): Content {
  const { x, y, modifiers, query } = step.options ?? {};
  return [
    phrase(step),
    after("for", given(query)),
    x !== undefined && ` at ${x}, ${y}`,
    modifiers ? ` with ${modifiers} held` : undefined,
  ];
}

/** What stands below a step: a long value, its frame, and what came of it. */
export function stepDetails({ action, value, script, frame, result = {} }: Step): Content {
  const line = (title: string, text: Fact | undefined): Content =>
    text !== undefined && html`<p class="aside">${title} <bdi class="given">${String(text)}</bdi></p>`;
  return [
    action === "fill" && isLong(value) && html`<pre>${value}</pre>`,
    script && html`<pre>${script}</pre>`,
    line("In a frame of", frame),
    result.unchanged === true && html`<p class="aside">It was so already, and nothing was sent.</p>`,
    [...RESULTS].map(([name, title]) => line(title, result[name])),
  ];
}
