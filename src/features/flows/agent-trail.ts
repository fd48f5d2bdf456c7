import type { SessionContext } from "../../core/gate/call-context.ts";
import type { Session } from "../../core/sessions/session.ts";
import { type Draft, draftFlow } from "./draft.ts";
import { type TakenStep, Trail } from "./trail.ts";

/** What an agent has done in each session, from which `save` drafts a flow. */

const trails = new WeakMap<Session, Trail>();
/** The steps of the last draft, for one that is saved again under another name. */
const drafted = new WeakMap<Session, TakenStep[]>();

export function followAgent(session: Session): void {
  const trail = new Trail(session, "agent");
  trails.set(session, trail);
  let confirm = (): void => undefined;
  session.on("stepBegan", (tab, action, args) => {
    // A goto is noted by its navigation. Waits and reads are how the agent found its way.
    const isNoted = action !== "goto" && action !== "wait" && action !== "read";
    confirm = isNoted ? trail.begin(tab, { ...args, action }).confirm : () => undefined;
  });
  session.on("stepDone", () => confirm());
}

/** A flow's own steps are not the agent's. */
export function pauseTrail(session: Session, isPaused: boolean): void {
  trails.get(session)?.pause(isPaused);
}

/** Drafts from the steps since the last draft. */
export async function draftFromSession({ session, runtime, deadline }: SessionContext, name: string): Promise<Draft> {
  const trail = trails.get(session);
  const fresh = (await trail?.finish(deadline)) ?? [];
  const steps = fresh.length > 0 ? fresh : (drafted.get(session) ?? []);
  const draft = draftFlow(name, steps, (text) => runtime.scrubber.text(text));
  if (trail?.hasGaps) draft.notes.push("What the person did in between is not in the flow.");
  drafted.set(session, steps);
  if (trail) Object.assign(trail, { steps: [], hasGaps: false });
  return draft;
}
