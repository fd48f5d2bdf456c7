import { access } from "node:fs/promises";
import { basename, join } from "node:path";
import type { ActionContext } from "../../core/gate/action-context.ts";
import type { CallContext } from "../../core/gate/call-context.ts";
import { OUTPUT_FIELDS, target } from "../../core/gate/fields.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { clip } from "../../primitives/text.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { DownloadState, ExpectedDownload } from "../../protocol/files.ts";
import type { OutputFile } from "../../store/output-file.ts";
import { defineAction, LEFT_CLICK, perform } from "../actions/index.ts";
import { fileRoots, progressReporter } from "./saving.ts";

type StartedDownload = Extract<DownloadState, { url: string }>;

const CLEANUP_MS = 900;

export const download = defineAction({
  action: "download",
  summary: "Click, and save the download that follows",
  doing: "Downloading from",
  fields: { target, ...OUTPUT_FIELDS },
  shell: { positional: ["<target>", "[output]"] },
  async run({ target, output, overwrite = false }, step) {
    const { action } = step;
    const { session, runtime, tab, page, deadline } = action;
    const trigger = { ...step.on(target), withChanges: false };
    const fileFor = await destination(action, output, overwrite);
    const link = await session.link(deadline);
    const expecting = link.expectDownload(tab.id, {
      ownsFrame: (frameId) => page.frames.get(frameId) !== undefined,
      staging: runtime.home.dir("downloads"),
    });
    try {
      const expected = await deadline.race(expecting);
      const clicked = await perform(trigger, LEFT_CLICK);
      const started = await action.waitingFor("a download to begin", waitForStart(action, expected));
      if (/^https?:/.test(started.url)) runtime.requireSite(started.url);
      const file = await fileFor(started.name);
      const saved = await file.take(await action.waitingFor("the download", waitForEnd(action, expected, started)));
      return { ...clicked, data: { file: { ...saved, url: clip(started.url, 300) } } };
    } finally {
      await Deadline.within(CLEANUP_MS, async () => (await expecting).end()).catch(ignore);
    }
  },
});

/** Checks the output before anything is clicked. In a folder, the file gets the name that the site gives it. */
async function destination(
  call: CallContext,
  output: string | undefined,
  overwrite: boolean,
): Promise<(name: string) => Promise<OutputFile>> {
  const roots = fileRoots(call);
  const folder = await roots.folder(output);
  if (folder !== undefined) return (name) => roots.output(join(folder, basename(name)), overwrite);
  const file = await roots.output(output ?? "", overwrite);
  return async () => file;
}

function unknownOutcome(reason: string, message: string): PillionError {
  return new PillionError("ACTION_FAILED", message, { reason, effect_state: "unknown" });
}

/** Whatever begins after the person has stepped in may be theirs. */
async function waitForStart(
  { tab, page, deadline }: ActionContext,
  expected: ExpectedDownload,
): Promise<StartedDownload> {
  const { control } = tab;
  const interrupted = (): boolean => control.turn.obstacle() !== undefined;
  let state: DownloadState = { stage: "expected" };
  let waiting = true;
  const stopped = tab.notifier
    .waitFor(() => !waiting || interrupted() || page.dialog, deadline)
    .then(() => expected.stopExpecting());
  stopped.catch(ignore);
  try {
    while (state.stage === "expected" && !interrupted() && !page.dialog)
      state = await Promise.race([expected.next(), stopped]);
    if (state.stage === "expected") state = await deadline.race(stopped);
  } catch (error) {
    const { code, facts, message } = PillionError.from(error);
    const text = code === "TIMEOUT" ? "The target was clicked, but no download began in time." : message;
    throw new PillionError(code, text, { ...facts, effect_state: "unknown" });
  } finally {
    waiting = false;
    tab.notifier.notify();
  }
  if ("url" in state) return state;
  if (state.stage === "expected" && page.dialog && page.blocker) throw page.blocker;
  throw unknownOutcome(
    "download_undecidable",
    state.stage === "expected"
      ? "The person stepped in before a download began, so any that follows is left to them."
      : "A download began that cannot be told from the person's own, and was left alone.",
  );
}

/** The download is known to be ours, so only the deadline ends this: the person may do as they like. */
async function waitForEnd(
  action: ActionContext,
  expected: ExpectedDownload,
  started: StartedDownload,
): Promise<string> {
  const { deadline } = action;
  const report = progressReporter(action, "Downloading");
  let state: DownloadState = started;
  while (state.stage === "running") {
    report(state.received, state.total);
    state = await deadline.race(expected.next());
  }
  if (state.stage !== "complete") {
    throw new PillionError("ACTION_FAILED", "The download began but did not finish.", {
      reason: "download_failed",
      ...(state.stage === "failed" && { cause: state.cause }),
    });
  }
  report(state.received, state.received);
  const { path } = state;
  if (path && (await access(path).then(() => true, ignore))) return path;
  throw new PillionError("ACTION_FAILED", "The browser has saved the download where Pillion cannot reach it.", {
    reason: "download_unreachable",
    recovery: "Report this: the browser is on another machine, in a sandbox, or too old to say where it saves.",
  });
}
