import type { Link } from "../../browser/links/link.ts";
import type { PageDocument } from "../../browser/page/document.ts";
import type { Session } from "../../core/sessions/session.ts";
import type { Sessions } from "../../core/sessions/sessions.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { DEFAULTS, DURATIONS } from "../../protocol/limits.ts";
import type { Home } from "../../store/home.ts";
import { type Draft, draftFlow } from "./draft.ts";
import { flowName } from "./format.ts";
import { freeName, saveFlow } from "./library.ts";
import { eventsOf } from "./session-events.ts";
import { Trail } from "./trail.ts";

export type Recorded = Draft & { path: string };

const bySession = new WeakMap<Session, Recording>();

/** The person's demonstration in one session, from Record to Done. The tabs are theirs meanwhile, and say so. */
export class Recording {
  readonly name: string;
  /** Rejects if the person stops the session, closes the tab or has done nothing. */
  readonly saved: Promise<Recorded>;
  readonly #session: Session;
  readonly #tabs = new Set<ManagedTab>();

  /** The session's recording, until a call has been given its outcome. */
  static of(session: Session): Recording | undefined {
    return bySession.get(session);
  }

  constructor(session: Session, tab: ManagedTab, name: string, home: Home) {
    this.name = name;
    this.#session = session;
    bySession.set(session, this);
    this.saved = this.#record(tab, home);
    this.saved.catch(ignore);
  }

  forget(): void {
    bySession.delete(this.#session);
  }

  async #record(first: ManagedTab, home: Home): Promise<Recorded> {
    const session = this.#session;
    const { runtime } = session;
    const [trail, events] = [new Trail(session, "person"), eventsOf(session)];
    const deadline = new Deadline(DURATIONS.flowMs);
    const onDocument = (tab: ManagedTab, document: PageDocument): void => {
      if (this.#tabs.has(tab)) document.callNoWait("setRecording", true);
    };
    // Done in a popup ends the recording as it does in the first tab.
    const wake = (): void => first.notifier.notify();
    session.beginWork(deadline);
    events.on("popup", this.#include).on("document", onDocument);
    session.on("status", wake);
    try {
      const { page } = first;
      this.#include(first);
      const isDone = (): unknown => first.loss || [...this.#tabs].some(({ control }) => !control.recording);
      await first.notifier.waitFor(isDone, deadline);
      deadline.signal.throwIfAborted();
      const steps = await trail.finish(deadline);
      const draft = draftFlow(this.name, steps, (text) => runtime.scrubber.text(text));
      if (first.page && first.page !== page)
        draft.notes.push("The browser was out of reach for a while: steps may be missing.");
      return { ...draft, path: (await saveFlow(home, draft.flow)).path };
    } finally {
      trail.dispose();
      events.off("popup", this.#include).off("document", onDocument);
      session.off("status", wake).endWork(deadline);
      deadline.end();
      for (const tab of this.#tabs) this.#switch(tab, false);
    }
  }

  readonly #include = (tab: ManagedTab): void => {
    this.#tabs.add(tab);
    this.#switch(tab, true);
  };

  #switch(tab: ManagedTab, on: boolean): void {
    if (on) tab.control.beginRecording();
    else if (tab.control.recording) tab.control.endRequest();
    tab.page?.foreground.sleep();
    for (const document of tab.page?.frames.documents ?? []) document.callNoWait("setRecording", on);
    tab.display.refresh();
    tab.notifier.notify();
  }
}

/** Serves the Record button of the extension's popup. Pressing it is the person's consent for that tab. */
export function serveRecordButton(sessions: Sessions): void {
  sessions.runtime.browsers.on("link", (link) =>
    link.on("record", async (tabId, name) => {
      const message = await recordOwnTab(sessions, link, tabId, name).then(
        ({ flow, path, notes }) =>
          [`Saved ${flow.name}, with ${flow.steps.length} steps, as ${path}`, ...notes].join("\n"),
        (thrown: unknown) => {
          const { code, message } = PillionError.from(thrown);
          return `No flow was saved. ${code === "USER_ABORTED" ? "You have pressed Stop." : message}`;
        },
      );
      link.showRecorded(message);
    }),
  );
}

async function recordOwnTab(sessions: Sessions, link: Link, tabId: string, given: string): Promise<Recorded> {
  const { runtime } = sessions;
  const wanted = given.trim().replace(/\s+/g, "-") || "flow";
  if (!flowName.safeParse(wanted).success) throw invalid("name", "A name takes letters, digits, - and _.");
  if (sessions.holderOf(link, tabId))
    throw invalid("tab_id", "An agent is working in this tab. Record in another one.");
  const name = freeName(runtime.home, wanted);
  const request = {
    browser: { mode: "extension", name: link.name },
    starter: "popup",
    task: `Recording ${name}`,
  } as const;
  const session = await Deadline.within(DEFAULTS.timeoutMs, (deadline) => sessions.start(request, deadline));
  try {
    const tab = await Deadline.within(DEFAULTS.timeoutMs, async (deadline) => {
      runtime.requireSite((await link.listTabs()).find(({ id }) => id === tabId)?.url ?? "");
      const claim = session.newClaim();
      await link.adopt({ ...claim, tabId, document: await link.identify(tabId) });
      // An adopted tab would be suspended by the person's first navigation, and its popups left out.
      const managed = Object.assign(session.manage(tabId, "agent_created", claim), { keep: true });
      managed.control.turn.hold();
      session.pin(managed);
      await managed.attached(deadline);
      return managed;
    });
    return await new Recording(session, tab, name, runtime.home).saved;
  } finally {
    await sessions.stop(session);
  }
}
