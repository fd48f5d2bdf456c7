import type { PageDocument } from "../../browser/page/document.ts";
import type { Dialog } from "../../browser/page/page.ts";
import type { ActionContext } from "../../core/gate/action-context.ts";
import type { Intention, Standing } from "../../core/gate/consent.ts";
import { EDITS, type Edit } from "../../core/tabs/unapproved-input.ts";
import { isSameSite } from "../../core/tabs/write-rules.ts";
import { advice, tool } from "../../protocol/advice.ts";
import { type FieldValue, type Proposal, type Review, siteReadOnly } from "../../protocol/approvals.ts";
import type { AnyIntent, ArmResult } from "../../protocol/kernel.ts";
import { asksForSecret } from "../../scrubber/credential-names.ts";
import type { ActionTarget } from "./perform.ts";

/** Puts an action's gestures and dialogs to `Consent`, in the words of a card. */

type Armed = Extract<ArmResult, { state: "armed" }>;

const UNSEEN_WRITES = "This page may save the change at once, in a way that Pillion cannot hold back.";

const FIELD_ROLES = /^(?:textbox|searchbox|combobox|spinbutton)$/;

/** The end of each drag that is being prepared. It is checked first, and goes on the card of the press. */
const dropTargets = new WeakMap<ActionContext, { document: PageDocument; proposal: Proposal }>();

/** The site modes' part in one `perform`. On an open site and without `confirm`, there is none. */
export class GestureReview {
  readonly #target: ActionTarget;
  readonly #intent: AnyIntent;
  /** An entry needs a card of its own, as the page could save it unseen. */
  #asksForEdits = false;

  private constructor(target: ActionTarget, intent: AnyIntent) {
    this.#target = target;
    this.#intent = intent;
  }

  static of(target: ActionTarget, intent: AnyIntent): GestureReview | undefined {
    return target.action.consent.concerns([target.document.frame]) ? new GestureReview(target, intent) : undefined;
  }

  get #standing(): Standing {
    return this.#target.action.consent.standingOf([this.#target.document.frame]);
  }

  /** `confirm` on the step itself asks even for a link or an entry. */
  get #asksForAll(): boolean {
    return this.#target.action.consent.step.confirm === true && !/^(?:hover|wheel)$/.test(this.#intent.kind);
  }

  /** Call this before the kernel arms the gesture, which may move the focus. Returns what the kernel is to read. */
  async prepare(): Promise<Review> {
    const { action, document } = this.#target;
    const { consent, tab, deadline } = action;
    const { kind } = this.#intent;
    if (!/^(?:click|hover|wheel)$/.test(kind)) consent.requireWritable([document.frame]);
    if (this.#standing.mode !== "open" && !(this.#intent.kind === "type" && !this.#intent.first)) {
      await deadline.race(Promise.all([tab.policies.enforceSites(), action.page.bypassServiceWorkers()]));
      if (kind === "focus" || kind === "select_text") this.#passUnapproved("field");
    }
    return this.#asksForAll || this.#asksForEdits ? "all" : "commits";
  }

  /** Whether the gesture may be sent as it is armed. If not, it has been disarmed and must be armed again. */
  async allows(armed: ArmResult): Promise<boolean> {
    const { action, document } = this.#target;
    const { consent } = action;
    const intent = this.#intent;
    const proposal = armed.state === "armed" ? armed.proposal : undefined;
    if (this.#standing.mode === "read_only") this.#requireReading(proposal);
    if (armed.state !== "armed" || !proposal) return true;
    if (intent.kind === "drop") dropTargets.set(action, { document, proposal });
    if (intent.kind === "drop" || (intent.kind === "drag" && intent.prepareOnly)) return true;

    // A card shows only one field's part of a text, so its yes does not cover the fields that Tab leads to.
    const wasApproved = consent.isApproved && !this.#target.typing?.().isAfterTab;
    const asks = proposal.reach === "commit" || (!wasApproved && (this.#asksForAll || this.#asksForEdits));
    const lastAction = { action: this.#wordsFor(proposal), record: proposal.record };
    if (asks && !(await consent.approve(await this.#intentionOf(armed, proposal)))) return false;
    const isApproved = asks || wasApproved;
    if (!isApproved && proposal.reach === "edit" && (await this.#mayMissWrites())) {
      this.#asksForEdits = true;
      return false;
    }
    consent.writes.lastAction = lastAction;
    if (isApproved) consent.passUnapproved(this.#standing);
    else if (proposal.reach !== "edit") this.#passUnapproved(this.#isForField(armed, proposal) ? "field" : "other");
    else this.#passUnapproved({ ref: armed.node.ref, ...this.#entry(armed, proposal) });
    return true;
  }

  /** On a read-only site the pointer may look around, and a list or a file may be reached by a plain link. */
  #requireReading(proposal: Proposal | undefined): void {
    if (this.#intent.kind === "hover" || this.#intent.kind === "wheel") return;
    const isLink = proposal?.reach === "link";
    if (this.#target.purpose && (isLink || !proposal)) return;
    const refusal = siteReadOnly(this.#standing.sites.join(", "));
    const recovery = advice`To read where this link leads, pass its url to ${tool("browser_navigate", "goto")}.`;
    throw isLink ? refusal.with({ url: proposal.address, recovery }) : refusal;
  }

  async #mayMissWrites(): Promise<boolean> {
    const { action, document } = this.#target;
    return this.#standing.mode === "ask" && action.consent.writes.mayMissWrites(document, action.deadline);
  }

  /** Whether input that changes no field belongs to filling one in, as a click into it does, or the opening of its list. */
  #isForField({ node }: Armed, { reach }: Proposal): boolean {
    if (reach === "link") return false;
    return !/^(?:click|hover)$/.test(this.#intent.kind) || node.preliminary === true || FIELD_ROLES.test(node.role);
  }

  #passUnapproved(input: Edit | "field" | "other"): void {
    const { action, document } = this.#target;
    const standing = this.#standing;
    action.consent.passUnapproved(standing);
    if (standing.mode !== "open") action.consent.writes.input.note(document, standing, input);
  }

  /** What the step enters. The page does not have it yet, so it comes from the call. */
  #entry({ secret }: Armed, { name }: Proposal): FieldValue {
    const { value, values, files, key, secret: stored, checked } = this.#target.action.consent.step;
    // A file input counts as sensitive, but the person must see which files go.
    const tick = checked === undefined ? undefined : checked ? "ticked" : "not ticked";
    const text = [
      this.#target.typing?.().text ?? value ?? values ?? files ?? stored ?? tick ?? (key ? `the key ${key}` : "chosen"),
    ]
      .flat()
      .join(", ");
    return { name, value: text, secret: (secret && files === undefined) || stored !== undefined };
  }

  async #intentionOf(armed: Armed, proposal: Proposal): Promise<Intention> {
    const { action, document, purpose } = this.#target;
    const intent = this.#intent;
    const { heading = "", record = "", values = [], amounts = [] } = proposal.facts ?? {};
    const drop = intent.kind === "drag" ? dropTargets.get(action) : undefined;
    const enters = /^(?:fill|type|select|check|upload)$/.test(intent.kind);
    const entered = enters
      ? [{ ...this.#entry(armed, proposal), name: intent.kind === "upload" ? "Files" : "New value" }]
      : [];
    const destination = drop ? [{ name: "Drop on", value: drop.proposal.name || drop.proposal.record }] : [];
    const address = proposal.address ? [{ name: "Leads to", value: proposal.address }] : [];
    const words = this.#wordsFor(proposal);
    const allAmounts = [
      ...amounts,
      ...(drop?.proposal.facts?.amounts ?? []),
      ...(await amountsInOtherFrames(action, document)),
    ];
    // One key that is pressed in a sensitive field is a part of its value.
    const hidesKey = intent.kind === "press" && armed.secret && intent.stroke.key.length === 1;
    const isEdit = proposal.reach === "edit" && this.#asksForEdits;
    const path = new URL(document.frame.url).pathname.replace(/\d+/g, "#");
    const control = proposal.name
      ? { key: `${path} ${armed.node.role} ${words}`, label: `“${proposal.name}”` }
      : undefined;
    const { onPage = [], own = [] } = proposal.edits ?? {};
    const otherEdits = action.consent.writes.input.entries({ document, refs: onPage });
    const { to: _to, target: _target, ...given } = action.consent.step;
    return {
      places: [document.frame, ...(drop ? [drop.document.frame] : [])],
      question: {
        action: hidesKey ? `Press a key in “${proposal.name}”` : words,
        heading,
        record,
        values: [...entered, ...destination, ...address, ...values, ...otherEdits],
        amounts: [...new Set(allAmounts)],
        note: isEdit ? UNSEEN_WRITES : undefined,
      },
      control: isEdit ? EDITS : control,
      ownEdits: { document, refs: own },
      boundTo: [words, armed.node.role, drop?.proposal.record, given.x, given.y, given.path, given.side, given.replace],
      sameStepKey:
        purpose === "paging"
          ? words
          : intent.kind === "type"
            ? JSON.stringify([armed.node.ref, allAmounts])
            : undefined,
      beforeWaiting: () => document.callNoWait("disarm", undefined),
      isOver: () => document.gone,
    };
  }

  #wordsFor({ name }: Proposal): string {
    const intent = this.#intent;
    const control = name ? `“${name}”` : "a part of the page that has no name";
    const held = "modifiers" in intent && intent.modifiers?.length ? ` with ${intent.modifiers.join("+")}` : "";
    switch (intent.kind) {
      case "click": {
        if (this.#target.purpose === "paging") return `Click ${control} again and again, to turn a list's pages`;
        const verb =
          intent.clicks > 1
            ? "Double-click"
            : { left: "Click", middle: "Middle-click", right: "Right-click" }[intent.button];
        return `${verb} ${control}${held}`;
      }
      case "press": {
        const keys = [...intent.stroke.modifiers, intent.stroke.key.replace(" ", "Space")].join("+");
        return name ? `Press ${keys} in ${control}` : `Press ${keys}`;
      }
      case "check":
        return `${intent.checked ? "Turn on" : "Turn off"} ${control}`;
      case "drag":
        return `Drag ${control}${held}`;
      default: {
        const verbs: Record<string, string> = {
          fill: "Fill in",
          type: "Type in",
          select: "Choose in",
          upload: "Upload to",
        };
        return `${verbs[intent.kind] ?? "Point at"} ${control}`;
      }
    }
  }
}

/**
 * A payment form's total is often in the page around it, and a page's in a frame of its own site. Other frames may be
 * adverts. These amounts are read just before the input is sent, and not at each event.
 */
export async function amountsInOtherFrames(action: ActionContext, document: PageDocument): Promise<string[]> {
  const { page, deadline } = action;
  const childOf = new Map<PageDocument, string>();
  for await (const { child, parent } of page.frames.towardsMain(document, deadline))
    childOf.set(parent, child.frame.id);
  const isRelated = (other: PageDocument): boolean =>
    childOf.has(other) || isSameSite(page.frames.ownerUrl(other.frame), page.frames.main.url) || other.hasShownFigures;
  const others = action.documents.filter((other) => other !== document && isRelated(other));
  const amounts = others.map((other) => action.callKernel(other, "amountsAround", childOf.get(other) ?? null));
  return (await Promise.all(amounts)).flat();
}

/** OK in a `confirm` or a `prompt` may commit. Any other answer only lets the page go on. */
export async function approveAnswer(
  action: ActionContext,
  dialog: Dialog,
  accept: boolean,
  value?: string,
): Promise<void> {
  const { consent, page } = action;
  const frames = [page.frames.get(page.dialogFrameId) ?? page.frames.main];
  consent.beginStep({});
  if (accept && (dialog.type === "confirm" || dialog.type === "prompt")) {
    const { lastAction } = consent.writes;
    const answer = {
      name: "Answer",
      value: value ?? dialog.default_value ?? "",
      secret: asksForSecret(dialog.message),
    };
    const values = [
      { name: "The dialog says", value: dialog.message },
      ...(dialog.type === "prompt" ? [answer] : []),
      ...(lastAction ? [{ name: "The step before", value: lastAction.action }] : []),
    ];
    await consent.require(frames, () => {
      action.tab.seen.requireDialog(page.dialog ?? dialog);
      if (page.dialog !== dialog) action.requireUntouched();
      return {
        question: { action: "Press OK in the page's dialog", record: lastAction?.record ?? "", values },
        control: { key: `dialog ${dialog.message.replace(/\d+/g, "#")}`, label: "this dialog" },
        isOver: () => page.dialog !== dialog,
      };
    });
  } else if (!accept && frames[0]?.document && consent.concerns(frames)) {
    const standing = consent.standingOf(frames);
    if (standing.mode !== "open") consent.writes.input.note(frames[0].document, standing, "other");
  }
  consent.passUnapproved(consent.standingOf(frames));
}
