import { access } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Action } from "../../core/gate/action-context.ts";
import type { Call } from "../../core/gate/call-context.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { clip } from "../../primitives/text.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { DownloadState, ExpectedDownload } from "../../protocol/files.ts";
import type { OutputFile, Saved } from "../../store/output-file.ts";
import { type ActionRequest, type Performed, perform_ } from "../actions/gesture.ts";
import { progressOf } from "./progress.ts";
import { fileRoots } from "./saving.ts";

export interface Download {
  output: string | undefined;
  overwrite: boolean;
}

export interface Downloaded {
  file: Saved & { url: string };
}

type Begun = Extract<DownloadState, { url: string }>;

const TIDY_MS = 900;

export async function download(
  action: Action,
  order: Omit<ActionRequest, "intent">,
  wish: Download,
): Promise<Performed & Downloaded> {
  const { call, tab, page, deadline } = action;
  const placeFor = await destination(call, wish);
  const link = await call.session.link(deadline);
  const expecting = link.expectDownload(tab.id, {
    ownsFrame: (frameId) => page.frames.get(frameId) !== undefined,
    staging: call.runtime.home.dir("downloads"),
  });
  try {
    const expected = await deadline.race(expecting);
    const intent = { kind: "click", clicks: 1, button: "left" } as const;
    const done = await perform_(action, { ...order, intent, changesChars: undefined });
    const begun = await beginning(action, expected);
    if (/^https?:/.test(begun.url)) call.runtime.config.current().sites.require(begun.url);
    const place = await placeFor(begun.name);
    const saved = await place.take(await completion(action, expected, begun));
    return { ...done, file: { ...saved, url: clip(begun.url, 300) } };
  } finally {
    await Deadline.within(TIDY_MS, async () => (await expecting).end()).catch(ignore);
  }
}

/** Checks the output before anything is clicked. In a folder, the file gets the name that the site gives it. */
async function destination(
  call: Call,
  { output, overwrite }: Download,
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
async function beginning({ tab, page, deadline }: Action, expected: ExpectedDownload): Promise<Begun> {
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
    const said = code === "TIMEOUT" ? "The target was clicked, but no download began in time." : message;
    throw new PillionError(code, said, { ...facts, effect_state: "unknown" });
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
async function completion({ call, deadline }: Action, expected: ExpectedDownload, begun: Begun): Promise<string> {
  const report = progressOf(call, "Downloading");
  let state: DownloadState = begun;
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
