import { PillionError } from "../../protocol/errors.ts";
import type { ControlStatus, PersonCommand } from "../../protocol/person.ts";
import { ActivityLog } from "./activity.ts";
import { type ContextIds, Contexts, type IdSource, type Policy } from "./contexts.ts";
import { type Clock, type Obstacle, Turn } from "./turn.ts";

const DOING: Record<Obstacle["reason"], string> = {
  editing: "The person is editing a field.",
  composing: "The person is composing text.",
  keys_held: "The person is holding a key.",
  dragging: "The person is dragging.",
  held: "The person is holding this session.",
  recent_input: "The person has just used the tab.",
};

export function userAborted(message = "The person has stopped this session."): PillionError {
  return new PillionError("USER_ABORTED", message, { reason: "user_aborted" });
}

export function heldByPerson(): PillionError {
  return new PillionError("USER_ACTIVE", DOING.held, { reason: "held" });
}

/** Who has control of one tab. The access table is applied to this state. */
export class TabControl {
  readonly turn: Turn;
  readonly contexts: Contexts;
  readonly activity = new ActivityLog();
  /** The person has used this tab, so it is theirs to close. */
  touched = false;
  /** How often the person has stepped in. */
  interventions = 0;
  /** The person is showing a job, to be saved as a flow. */
  recording = false;
  #help: string | undefined;
  #stopped = false;
  /** The person pressed Hold themselves, which nothing but their Hand back undoes. */
  #heldByHand = false;

  constructor(now: Clock, ids: IdSource) {
    this.turn = new Turn(now);
    this.contexts = new Contexts(ids);
  }

  get help(): string | undefined {
    return this.#help;
  }

  get heldByHand(): boolean {
    return this.#heldByHand;
  }

  get state(): ControlStatus["state"] {
    if (this.#stopped) return "stopped";
    if (this.recording) return "recording";
    if (this.#help !== undefined) return "help";
    const obstacle = this.turn.obstacle();
    if (!obstacle) return "agent";
    return obstacle.reason === "held" ? "held" : "person";
  }

  intervene(): void {
    this.turn.input();
    this.#passToPerson();
  }

  applyCommand(command: PersonCommand): void {
    if (command === "hold") this.hold();
    else if (command === "hand_back") this.handBack();
    else if (command === "done") this.endRequest();
    else if (command === "resume") this.resume();
    else this.stop();
  }

  hold(): void {
    this.#heldByHand = true;
    this.turn.hold();
    this.#revokeForPerson();
  }

  requestHelp(message: string): void {
    this.#help = message;
    this.turn.hold();
    this.contexts.revoke("human_intervention");
  }

  beginRecording(): void {
    this.recording = true;
    this.turn.hold();
    this.#passToPerson();
  }

  /** The help request's conditions have come true. The person may still be typing. */
  helpConditionsMet(): void {
    this.#help = undefined;
    if (!this.#heldByHand) this.turn.release();
  }

  /** Lifts the person's hold. A help request or a recording in this tab goes on. */
  handBack(): void {
    this.#heldByHand = false;
    if (this.#help === undefined && !this.recording) this.turn.handBack();
  }

  /** Ends the help request or the recording. The person's own hold goes on. */
  endRequest(): void {
    this.recording = false;
    this.#help = undefined;
    if (!this.#heldByHand) this.turn.handBack();
  }

  stop(): void {
    this.#stopped = true;
    if (this.#help !== undefined || this.recording) this.endRequest();
    this.contexts.revoke("human_intervention");
  }

  resume(): void {
    this.#stopped = false;
  }

  #passToPerson(): void {
    this.touched = true;
    this.#revokeForPerson();
  }

  #revokeForPerson(): void {
    this.interventions++;
    this.contexts.revoke("human_intervention");
  }

  helpRefusal(): PillionError | undefined {
    if (this.recording) return new PillionError("USER_ACTIVE", "The person is recording a flow.", { reason: "held" });
    if (this.#help === undefined) return undefined;
    return new PillionError("USER_ACTIVE", "The person is answering a help request.", { reason: "held" });
  }

  /** Why it is not the agent's turn, if it is not. */
  turnRefusal(): PillionError | undefined {
    const reason = this.turn.obstacle()?.reason;
    return reason && new PillionError("USER_ACTIVE", DOING[reason], { reason });
  }

  /** Issues ids for a read of the page that began at `generation`, unless something has made that read stale. */
  issue(policy: Policy, generation: number): ContextIds | undefined {
    const stale = this.#stopped || this.turn.obstacle() || generation !== this.contexts.generation;
    return stale ? undefined : this.contexts.issue(policy);
  }
}
