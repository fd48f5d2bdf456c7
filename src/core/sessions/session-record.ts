import { remoteClientOf } from "../../protocol/clients.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { NewEvent } from "../../store/runs/events.ts";
import type { Run } from "../../store/runs/run.ts";
import type { StoredSession } from "../../store/session-file.ts";
import type { Runtime } from "../runtime.ts";

type Subject = Pick<StoredSession, "id" | "starter" | "agent" | "task" | "workspace" | "run">;

/** A session's automatic run, which is made when it is first needed. */
export class SessionRecord {
  /** A later daemon finds the session's idempotency keys by this. */
  runId: string | undefined;
  readonly #runtime: Runtime;
  readonly #subject: Subject;
  readonly #onMade: () => void;
  #run: Run | undefined;

  constructor(runtime: Runtime, subject: Subject, onMade: () => void) {
    this.runId = subject.run;
    this.#runtime = runtime;
    this.#subject = subject;
    this.#onMade = onMade;
  }

  get run(): Run {
    this.#run ??= this.runId ? this.#runtime.store.run(this.runId) : this.#make();
    return this.#run;
  }

  #make(): Run {
    const { id, starter, agent, task, workspace } = this.#subject;
    const run = this.#runtime.store.prepare({
      kind: "automatic",
      session: id,
      agent,
      token_id: remoteClientOf(starter)?.id,
      task_id: task,
      ...(workspace && { workspace_key: workspace }),
    });
    this.runId = run.id;
    this.#onMade();
    return run;
  }

  /** Returns why the event could not be stored, if it could not. The work that it tells of is done either way. */
  add(event: NewEvent): string | undefined {
    try {
      this.run.record(this.#runtime.scrubber.forStore.json(event));
      return undefined;
    } catch (error) {
      return `This call is not in the session's record: ${messageOf(error)}`;
    }
  }

  /** `stopped` says that the person had stopped the agent, and had not let it resume. */
  finish({ stopped, idle }: { stopped: boolean; idle: boolean }): void {
    const summary = idle && !stopped ? "The agent left the session idle, so Pillion ended it." : undefined;
    try {
      this.run.finish({ state: stopped ? "cancelled" : "completed", summary });
    } catch (error) {
      this.#runtime.log(`The run of session ${this.#subject.id} could not be finished: ${messageOf(error)}`);
    }
  }
}
