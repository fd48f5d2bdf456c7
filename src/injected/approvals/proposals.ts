import { clip } from "../../primitives/text.ts";
import type { PageFacts, Proposal } from "../../protocol/approvals.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { AnyIntent, ArmRequest, ArmResult } from "../../protocol/kernel.ts";
import type { ActionRunner } from "../actions/action-runner.ts";
import type { Check } from "../checks/check.ts";
import { operatedControl, reachOf } from "../checks/stakes.ts";
import { describe } from "../dom/names.ts";
import { checkedOf } from "../dom/states.ts";
import { seenText } from "../dom/visibility.ts";
import { amountsIn } from "../shown/amounts.ts";
import { amountsFor, type FactParts, goesWith, nameOfField, readFacts, recordText } from "./page-facts.ts";

const NAME_CHARS = 100;

interface Reading extends PageFacts {
  name: string;
}

/**
 * The kernel's part in an approval. It says what an armed gesture can do and what the page says about it, and has the
 * guard hold the gesture to that. The daemon sends the input only if the person has approved those very facts.
 */
export class Proposals {
  readonly #parts: FactParts;
  readonly #actions: ActionRunner;
  /** The fields that the agent has changed, by the ref that it acted on. Each says which controls it goes with. */
  readonly #changed = new Map<number, { field: Element; goesWith(control: Element): boolean }>();

  constructor(parts: FactParts, actions: ActionRunner) {
    this.#parts = parts;
    this.#actions = actions;
  }

  /** Takes each gesture that has just been armed. Without `review`, as on an open site, it does nothing. */
  noteArmed({ intent, review }: ArmRequest<AnyIntent>, result: ArmResult): ArmResult {
    const armed = review && result.state === "armed" ? this.#actions.armed : undefined;
    const recipient = armed?.plan.recipient ?? armed?.recipient;
    if (!armed || !recipient || result.state !== "armed") return result;
    const reach = reachOf(recipient, intent, result.gesture);
    const control = operatedControl(recipient) ?? recipient;
    const proposal: Proposal = {
      reach,
      name: this.#nameOf(control),
      record: recordText(control),
      address: control instanceof HTMLAnchorElement && /^https?:/.test(control.href) ? control.href : undefined,
    };
    if (reach === "commit" || review === "all") {
      const { name: _name, ...facts } = this.#holdTo(control, intent.kind === "drop");
      proposal.facts = facts;
      const changed = [...this.#changed];
      proposal.edits = {
        onPage: changed.flatMap(([ref, { field }]) => (field.isConnected ? ref : [])),
        own: changed.flatMap(([ref, each]) => (each.goesWith(control) ? ref : [])),
      };
    }
    if (reach === "edit") this.#changed.set(result.node.ref, { field: control, goesWith: goesWith(control) });
    return { ...result, proposal };
  }

  amountsAround(frameId: string | null): string[] {
    const owner = frameId === null ? undefined : this.#parts.dom.frames.ownerOf(frameId);
    return amountsFor(this.#parts.shown, owner ?? document.head ?? document.documentElement);
  }

  /** Reads the facts, and adds the check that they stay so until the page has had the input. */
  #holdTo(control: Element, isDrop: boolean): Reading {
    const armed = this.#actions.armed;
    const approved = this.#read(control);
    const expected = { ...approved };
    // The press itself may tick a box, relabel a button or clear a form, and a drag rearranges its list.
    const onlyAmountsCount = (): boolean => isDrop || armed?.guard.report.reachedPage === true;
    const check: Check = {
      verify: (): void => {
        // The later keys of a text inherit the checks of the first, and have their own facts.
        if (!isDrop && this.#actions.armed !== armed) return;
        const now = this.#read(control);
        const known = amountsOf(approved);
        if (amountsOf(now).some((amount) => !known.includes(amount))) throw changed("amount", known, amountsOf(now));
        if (!onlyAmountsCount()) requireSame(expected, now);
      },
      // The pointer's arrival may bring out more of a row.
      accept: (): void => {
        if (onlyAmountsCount()) return;
        const { heading, record } = this.#read(control);
        Object.assign(expected, { heading, record });
      },
      acceptStyles: (): void => {
        check.accept();
        expected.name = this.#nameOf(control);
      },
    };
    armed?.checks.push(check);
    return approved;
  }

  #read(control: Element): Reading {
    const fields = new Set([...this.#changed.values()].map(({ field }) => field));
    const changedOthers = [...fields].filter((field) => field.isConnected && field !== control);
    return { ...readFacts(this.#parts, control, changedOthers), name: this.#nameOf(control) };
  }

  #nameOf(control: Element): string {
    const { dom } = this.#parts;
    const name = checkedOf(control) === undefined ? describe(dom, control).name : nameOfField(dom, control);
    const isPage = control === document.body || control === document.documentElement;
    return clip(name || (isPage ? "" : seenText(control, NAME_CHARS)), NAME_CHARS);
  }
}

function amountsOf({ name, amounts }: Reading): string[] {
  return [name, ...amounts].flatMap(amountsIn);
}

function requireSame(expected: Reading, now: Reading): void {
  if (expected.name !== now.name) throw changed("label", [expected.name], [now.name]);
  if (expected.amounts.join() !== now.amounts.join()) throw changed("amount", expected.amounts, now.amounts);
  if (expected.record !== now.record || expected.heading !== now.heading)
    throw changed("record", [expected.heading, expected.record], [now.heading, now.record]);
  if (JSON.stringify(expected.values) !== JSON.stringify(now.values)) throw changed("value");
}

/** It has no `change_id`, as only the person can accept the difference. */
function changed(reason: string, approved?: string[], actual?: string[]): PillionError {
  return new PillionError("TARGET_CHANGED", "The page is no longer as it was when the person approved this.", {
    reason,
    seen: approved?.filter(Boolean).join(", "),
    actual: actual?.filter(Boolean).join(", "),
    recovery: "Read the page again. If you still want this, send it again, and the person is asked anew.",
  });
}
