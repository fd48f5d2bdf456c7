import { clip } from "../../primitives/text.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { ActivityKind, OngoingInput } from "../../protocol/person.ts";
import { closest } from "../dom/flat-tree.ts";
import { isControl } from "../dom/roles.ts";
import { noteCause } from "../dom/volatility.ts";
import { describe } from "../read/marks.ts";
import { signal } from "../signal.ts";

/** What the person is doing in this frame, and telling the daemon so. */

export const presence = {
  editing: null as Element | null,
  composing: false,
  pointerDown: false,
  keys: new Set<string>(),
  /** Where the person last put the focus. */
  focus: null as Element | null,
};

let interventions = 0;
let told: OngoingInput | null = null;

function engagement(): OngoingInput | null {
  if (presence.composing) return "composing";
  if (presence.editing) return "editing";
  if (presence.keys.size > 0) return "keys_held";
  return presence.pointerDown ? "dragging" : null;
}

export function intervene(kind: ActivityKind, subject: Element | null): void {
  noteCause();
  told = engagement();
  signal({ type: "intervention", count: ++interventions, kind, name: nameFor(subject), engagement: told });
}

function nameFor(subject: Element | null): string {
  const control = closest(subject, (element) => isControl(element) || element instanceof HTMLLabelElement);
  const named = control instanceof HTMLLabelElement ? control.control : control;
  if (!named) return "";
  const { role, name } = describe(named);
  return clip(`${role} ${name}`.trim(), 80);
}

export function publishEngagement(): void {
  if (engagement() === told) return;
  told = engagement();
  signal({ type: "engagement", engagement: told });
}

export function endComposition(): void {
  presence.composing = false;
  publishEngagement();
}

export function endOngoingInput(): void {
  presence.editing = null;
  presence.composing = false;
  presence.pointerDown = false;
  presence.keys.clear();
  publishEngagement();
}

/** A document that returns from the back/forward cache is a new one to the daemon. */
export function startAfresh(): void {
  interventions = 0;
  endOngoingInput();
}

/** The daemon hears of the person a few milliseconds late; this closes that gap. */
export function requireNoPerson(heardOf: number): void {
  const reason = engagement() ?? (interventions === heardOf ? undefined : "recent_input");
  if (reason) throw new PillionError("USER_ACTIVE", "The person has stepped in.", { reason });
}
