import type { PageDocument } from "../../browser/page/document.ts";
import { clip } from "../../primitives/text.ts";
import type { AnyIntent, NodeLabel } from "../../protocol/kernel.ts";
import { asksForSecret } from "../../scrubber/credential-names.ts";
import type { RecordedEntry, RecordedNode, RecordedPage, RecordedStep } from "../../store/runs/events.ts";
import { isRef } from "../tabs/documents.ts";
import type { Session } from "./session.ts";

/** The fields that tell what a step meant. No other is stored, so a new field cannot put a secret on the disk. */
const OPTIONS = [
  ...["checked", "accept", "button", "click_count", "modifiers", "x", "y", "side", "direction", "until_text"],
  ...["selector", "gone", "query", "flow"],
];
/** More than the record keeps, so that the scrubber sees the whole of a secret that the cut goes through. */
const MAX_VALUE = 8_000;
/** A key that types a character, with or without Shift or Alt. */
const TYPING_KEY = /^(?:\s*(?:Shift|Alt|Option)\s*\+)*\s*(?:.|Key[A-Z]|(?:Digit|Numpad)\d|Space)\s*$/is;

const PREVIEW_LENGTH = 300;
/** A string, or all from a slash on: in a comment or a regular expression, a quote begins no string. */
const QUOTED = /(["'`])(?:\\.|(?!\1)[^\\])*(?:\1|\\?$)|\/.*/gs;

/** A node that input was meant for, and the text that has reached it. */
interface Reached {
  document: PageDocument;
  node: NodeLabel;
  text?: string;
  isSecret?: boolean;
}

/** The parts of a step's outcome that the record keeps. */
interface Outcome {
  reformatted?: string;
  unchanged?: true;
  rejected?: string[];
  file?: { path?: string };
  download?: { path?: string };
  path?: string;
  popups?: { url: string }[];
  dialog?: { message: string };
}

export type StepFields = Omit<RecordedStep, "error" | "duration_ms"> & { page?: RecordedPage | undefined };

/**
 * Gathers what the session's record says of one call, or of one step of a list. It asks the page nothing. Text that the
 * agent gave for a field is kept only once the kernel has said that the field holds no secret.
 */
export class StepRecord {
  /** For a call with a list of steps: how many of them have begun. */
  stepsBegun = 0;
  page: RecordedPage | undefined;
  readonly #action: string | undefined;
  readonly #args: Record<string, unknown>;
  /** The target, and then each field that typing went on to. */
  readonly #reached: Reached[] = [];
  #destination: NodeLabel | undefined;
  #question: string | undefined;

  constructor(action?: string, args: Record<string, unknown> = {}) {
    this.#action = action;
    this.#args = args;
  }

  /** The kernel has found the node of a gesture. Later ones, such as the option of a list, are not the step's target. */
  noteTarget(page: RecordedPage, document: PageDocument, intent: AnyIntent, node: NodeLabel): void {
    if (intent.kind === "drop") this.#destination = node;
    else if (this.#reached.length === 0 && !(intent.kind === "hover" && intent.reveals)) {
      this.page = page;
      this.#reached.push({ document, node });
    }
  }

  /** A gesture has reached its node, or the node was as asked already. */
  noteDelivered(document: PageDocument, intent: AnyIntent, node: NodeLabel, isSecret: boolean): void {
    let latest = this.#reached.at(-1);
    if (!latest) return;
    if (intent.kind === "type" && latest.text && (latest.document !== document || latest.node.ref !== node.ref)) {
      latest = { document, node };
      this.#reached.push(latest);
    }
    latest.isSecret ||= isSecret;
    if (node.preliminary) return;
    if (intent.kind === "type") latest.text = (latest.text ?? "") + intent.text;
    else if (intent.kind === this.#action) latest.text = String(this.#args.key ?? this.#args.value ?? "");
  }

  noteDialog(message: string): void {
    this.#question = message;
  }

  /** `failedRef` is the node that a refusal names, which for a selector is all that is known of the target. */
  fields(session: Session, outcome: unknown, failedRef?: unknown): StepFields {
    const { target, to, secret, script } = this.#args;
    const [first, ...further] = this.#reached;
    const entry = this.#entry(session, first);
    return {
      action: this.#action,
      page: this.page,
      ...nodeOf(session, target, first?.node, this.#destination || to ? undefined : failedRef),
      ...(this.#question !== undefined && { label: this.#question }),
      ...entry,
      frame: first?.document.frame.parentId ? first.document.frame.url : undefined,
      secret: typeof secret === "string" ? secret : undefined,
      script: typeof script === "string" ? previewOf(script) : undefined,
      further: unlessEmpty(further.map((each) => ({ ...labelOf(each.node), ...this.#entry(session, each) }))),
      to: to || this.#destination ? nodeOf(session, to, this.#destination) : undefined,
      options: unlessEmpty(this.#options(entry)),
      result: unlessEmpty(resultOf(Object(outcome), entry)),
    };
  }

  #entry(session: Session, reached: Reached | undefined): Pick<RecordedEntry, "value" | "hidden"> {
    const value = this.#value(reached);
    if (value === null) return { hidden: true };
    return value === undefined ? {} : { value: session.runtime.scrubber.forStore.body(clip(value, MAX_VALUE)) };
  }

  /** Null stands for a value that must not be stored. */
  #value(reached: Reached | undefined): string | null | undefined {
    const { value, values, key, files, url, secret } = this.#args;
    const entered = reached?.isSecret || secret !== undefined ? null : (reached?.text ?? null);
    switch (this.#action) {
      case "fill":
      case "type":
      case "select_text":
        return entered;
      case "press":
        return TYPING_KEY.test(String(key)) ? entered : String(key);
      case "dialog":
        return value === undefined ? undefined : asksForSecret(this.#question) ? null : String(value);
      case "select":
        return [values ?? value].flat().join(", ");
      case "upload":
        return [files].flat().join(", ");
      default:
        // A data address is the file itself.
        return typeof url === "string" ? url.replace(/^(data:[^,]*,).*/s, "$1…") : undefined;
    }
  }

  #options({ hidden }: RecordedEntry): NonNullable<StepFields["options"]> {
    const isWait = this.#action === "wait" || this.#action === "text";
    const names = [...OPTIONS, ...(hidden ? [] : ["replace"]), ...(isWait ? ["text"] : [])];
    const given = names.flatMap((name) => {
      const value = this.#args[name];
      const isDefault = (name === "button" && value === "left") || (name === "click_count" && value === 1);
      return value === undefined || isDefault ? [] : [[name, value]];
    });
    return Object.fromEntries(given);
  }
}

/** A script may quote a password that the scrubber has never seen, so the record keeps none of its strings. */
export function previewOf(script: string): string {
  return clip(script.slice(0, PREVIEW_LENGTH + 1).replace(QUOTED, "$1…$1"), PREVIEW_LENGTH);
}

function nodeOf(session: Session, given: unknown, found: NodeLabel | undefined, failedRef?: unknown): RecordedNode {
  const target = typeof given === "string" ? given : undefined;
  const ref = [target, failedRef].find((each): each is string => typeof each === "string" && isRef(each));
  if (found) return { target, ...labelOf(found) };
  return { target, ...(ref && session.shownControls.describe(ref)) };
}

function labelOf({ role, name, caption, record }: NodeLabel): RecordedNode {
  return { role, label: name || caption, record };
}

function resultOf(outcome: Outcome, { hidden }: RecordedEntry): NonNullable<StepFields["result"]> {
  const { reformatted, unchanged, rejected, file, download, path, popups, dialog } = outcome;
  const result = {
    reformatted: hidden ? undefined : reformatted,
    unchanged,
    rejected: Array.isArray(rejected) ? rejected.join(", ") : undefined,
    file: file?.path ?? download?.path ?? path,
    popups: Array.isArray(popups) ? popups.map(({ url }) => url).join(" ") : undefined,
    dialog: dialog?.message,
  };
  return Object.fromEntries(Object.entries(result).filter(([, value]) => value !== undefined));
}

function unlessEmpty<Value extends object>(value: Value): Value | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}
