import { EventEmitter } from "eventemitter3";
import type { Answer, FlowSummary, Question } from "../../protocol/approvals.ts";
import type { PillionError } from "../../protocol/errors.ts";
import { DURATIONS } from "../../protocol/limits.ts";
import type { Clock } from "./turn.ts";

/** One run of a flow, which the person can approve as a whole. */
export interface FlowApproval {
  readonly summary: FlowSummary;
  /** The sites on which they have done so. */
  readonly sites: Set<string>;
  /** Why the run may ask for nothing more. */
  endedBy?: PillionError | undefined;
}

/** A control that the person can allow for the session. `key` tells it from others, and `label` names it on the card. */
export interface Control {
  key: string;
  label: string;
}

/** What an earlier answer must have covered for an action to need no card. */
export interface Subject {
  session: string;
  /** The hosts whose mode calls for approval, from the target's frame outwards. */
  sites: string[];
  control?: Control | undefined;
  flow?: FlowApproval | undefined;
}

export interface ApprovalRequest extends Subject {
  tabId: string;
  /** A tab has one card for the agent's action, one for held requests, and one for the entries that it is given back with. */
  kind: "action" | "writes" | "entries";
  url: string;
  question: Question;
  /** Stands for all that a yes is bound to. */
  digest: string;
}

export interface Approval extends ApprovalRequest {
  readonly id: string;
  readonly hasChanged: boolean;
  answer?: Answer;
  answeredAt?: number;
}

export interface Grant extends Omit<Subject, "flow"> {
  readonly id: string;
}

interface ApprovalEvents {
  changed: [];
  asked: [approval: Approval];
  answered: [approval: Approval, answer: Answer];
}

/** What the person has been asked, what they have answered, and what they have allowed for a session. It does no I/O. */
export class Approvals extends EventEmitter<ApprovalEvents> {
  grants: Grant[] = [];
  readonly #now: Clock;
  readonly #newId: () => string;
  #approvals: Approval[] = [];
  /** The `sites` of each flow that has been approved as a whole. */
  readonly #flowSites = new Set<Set<string>>();

  constructor(now: Clock, newId: () => string) {
    super();
    this.#now = now;
    this.#newId = newId;
  }

  get pending(): Approval[] {
    return this.#approvals.filter(({ answer }) => !answer);
  }

  /** Those that are pending, and the answers that still count. */
  get current(): Approval[] {
    return this.#approvals.filter(({ answer, answeredAt = this.#now() }) => {
      return this.#now() - answeredAt < (answer === "decline" ? DURATIONS.declinedMs : DURATIONS.approvedMs);
    });
  }

  isGranted({ session, sites, control, flow }: Subject): boolean {
    const covers = (grant: Grant, site: string): boolean =>
      grant.session === session && grant.sites.includes(site) && (!grant.control || grant.control.key === control?.key);
    return sites.every((site) => flow?.sites.has(site) || this.grants.some((grant) => covers(grant, site)));
  }

  /** The approval for these very facts. If there is none, a new card takes the place of the tab's earlier card or yes. */
  ask(request: ApprovalRequest): Approval {
    const inPlace = this.current.filter(
      ({ session, tabId, kind }) => session === request.session && tabId === request.tabId && kind === request.kind,
    );
    const same = inPlace.find(({ digest, flow }) => digest === request.digest && flow === request.flow);
    if (same) return same;
    const outdated = inPlace.filter(({ answer }) => answer !== "decline");
    const hasChanged = outdated.some(({ answer, question }) => answer && question.action === request.question.action);
    const approval = { ...request, id: this.#newId(), hasChanged };
    this.#approvals = [...this.current.filter((each) => !outdated.includes(each)), approval];
    this.emit("asked", approval);
    this.emit("changed");
    return approval;
  }

  /** An answer to a card that has gone, or one that the card did not offer, is ignored. */
  answer(id: string, answer: Answer): void {
    const approval = this.pending.find((each) => each.id === id);
    if (!approval || (answer === "control" && !approval.control) || (answer === "flow" && !approval.flow)) return;
    approval.answer = answer;
    approval.answeredAt = this.#now();
    if (answer === "control" || answer === "site") {
      const { session, sites, control } = approval;
      this.grants.push({ id, session, sites, control: answer === "control" ? control : undefined });
    }
    this.emit("answered", approval, answer);
    this.emit("changed");
  }

  /** Uses a yes up. One for a whole flow counts from here on, so its first action is held to the facts on the card. */
  use(approval: Approval): void {
    const { answer, flow, sites } = approval;
    if (answer === "flow" && flow) {
      for (const site of sites) flow.sites.add(site);
      this.#flowSites.add(flow.sites);
    }
    this.withdraw((each) => each === approval);
  }

  withdraw(matches: (approval: Approval) => boolean): void {
    if (!this.#approvals.some(matches)) return;
    this.#approvals = this.#approvals.filter((each) => !matches(each));
    this.emit("changed");
  }

  /** Takes back every yes, used or not, and the cards for actions, whose calls then ask anew or are refused. */
  revokeAll(): void {
    for (const sites of this.#flowSites) sites.clear();
    this.#flowSites.clear();
    this.grants = [];
    this.#approvals = this.#approvals.filter(({ answer, kind }) => (answer ? answer === "decline" : kind !== "action"));
    this.emit("changed");
  }

  revoke(matches: (grant: Grant) => boolean): void {
    const revoked = this.grants.filter(matches);
    this.grants = this.grants.filter((grant) => !revoked.includes(grant));
    this.#approvals = this.#approvals.filter(({ id }) => !revoked.some((grant) => grant.id === id));
    this.emit("changed");
  }
}
