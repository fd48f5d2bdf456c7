import { open, realpath, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Frame } from "../../browser/page/frames.ts";
import { downloadInlineFiles } from "../../browser/page/inline-files.ts";
import type { ActionContext } from "../../core/gate/action-context.ts";
import { closeTab } from "../../core/sessions/close-tabs.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { clip } from "../../primitives/text.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import { type DownloadState, type ExpectedDownload, isWebPage, PDF_TYPE } from "../../protocol/files.ts";
import { nonce } from "../../protocol/handshake.ts";
import { OutputFile, type Saved } from "../../store/output-file.ts";
import { fromBrowserPath } from "../../store/system-folders.ts";
import { type FileSource, fileInFrame, withFile } from "../documents/index.ts";
import type { Place } from "./placing.ts";
import { progressReporter } from "./saving.ts";

/** The two ways to a file: collecting the download that some input causes, and fetching an address. */

export interface SavedDownload extends Saved {
  url: string;
  /** The server's answer does not show whether all of the file has arrived. */
  complete?: "unknown";
}

type StartedDownload = Extract<DownloadState, { url: string }>;

/** A file that the browser shows, where it could not be made to download it: in a new tab, or from a blob. */
interface ShownFile {
  tab: ManagedTab;
  frame: Frame;
}

const CLEANUP_MS = 900;

export async function fetchTo(action: ActionContext, source: FileSource, place: Place): Promise<SavedDownload> {
  const staged = new OutputFile(join(await realStaging(action), nonce()), false);
  const { url, name, mayBeCut } = await withFile(action, source, async (content) => {
    await staged.write(content.body);
    return content;
  });
  const saved = await place(action, staged.path, name);
  if (saved) await rm(staged.path);
  return { ...(saved ?? (await inPlace(staged.path))), url: clip(url, 300), ...(mayBeCut && { complete: "unknown" }) };
}

function realStaging({ runtime }: ActionContext): Promise<string> {
  return realpath(runtime.home.dir("downloads"));
}

async function inPlace(path: string): Promise<Saved> {
  return { path, bytes: (await stat(path)).size };
}

/**
 * Runs `trigger`, and saves the download that it causes. Undefined if the page opens a dialog first, or if no download
 * begins within `patienceMs`.
 */
export async function collect(
  action: ActionContext,
  place: Place,
  trigger: () => Promise<unknown>,
  patienceMs: number = Number.POSITIVE_INFINITY,
): Promise<SavedDownload | undefined> {
  const { session, runtime, tab, page, deadline } = action;
  const link = await session.link(deadline);
  const expecting = link.expectDownload(tab.id, {
    ownsFrame: (frameId) => page.frames.get(frameId) !== undefined,
    staging: runtime.home.dir("downloads"),
  });
  const rewriting = downloadInlineFiles(page);
  const findShown = watchForShownFile(action);
  let keepsFile = false;
  try {
    const [expected] = await deadline.race(Promise.all([expecting, rewriting]));
    const earlier = page.downloads.length;
    await trigger();
    const waiting = waitForStart(action, expected, findShown, patienceMs);
    const started = await action.waitingFor("a download to begin", waiting);
    if (!started) return undefined;
    if ("frame" in started) return await saveShown(action, started, place);
    if (/^https?:/.test(started.url)) runtime.requireSite(started.url);
    const browserPath = await action.waitingFor("the download", waitForEnd(action, expected, started));
    // Until it has its place, the browser's copy is the only one.
    keepsFile = true;
    const finished = await reachable(browserPath);
    // This download is reported as the action's file, and any other that the click began as a download.
    page.downloads.push(...page.downloads.splice(earlier).filter(({ url, name }) => name && url !== started.url));
    const saved = await place(action, finished, started.name);
    keepsFile = !saved;
    return { ...(saved ?? (await inPlace(finished))), url: clip(started.url, 300) };
  } finally {
    void rewriting.then((stop) => stop());
    await Deadline.within(CLEANUP_MS, async () => (await expecting).end(keepsFile)).catch(ignore);
  }
}

function watchForShownFile({ session, tab, page }: ActionContext): () => ShownFile | undefined {
  const known = new Set<unknown>([...page.frames.documents, ...session.newPopups]);
  // A frame that has no address of its own has nothing to fetch.
  const isFile = ({ contentType = "text/html", parentId, document, url }: Frame): boolean =>
    document !== undefined &&
    !known.has(document) &&
    !/^(?:about:|$)/.test(url) &&
    (parentId ? contentType === PDF_TYPE : !isWebPage(contentType));
  return () =>
    [tab, ...session.newPopups.filter((popup) => !known.has(popup))].flatMap((each) =>
      (each.page?.frames.all ?? []).filter(isFile).map((frame) => ({ tab: each, frame })),
    )[0];
}

async function saveShown(action: ActionContext, { tab, frame }: ShownFile, place: Place): Promise<SavedDownload> {
  const saved = await fetchTo(action, await fileInFrame(tab.page ?? action.page, frame), place);
  const isOnlyViewer = tab !== action.tab && !frame.parentId && !tab.control.touched;
  if (isOnlyViewer)
    await closeTab(action.session, tab, await action.session.link(action.deadline), action.deadline).catch(ignore);
  return saved;
}

function unknownOutcome(reason: string, message: string): PillionError {
  return new PillionError("ACTION_FAILED", message, { reason, effect_state: "unknown" });
}

/** Whatever begins after the person has stepped in may be theirs. */
async function waitForStart(
  { tab, page, deadline }: ActionContext,
  expected: ExpectedDownload,
  findShown: () => ShownFile | undefined,
  patienceMs: number,
): Promise<StartedDownload | ShownFile | undefined> {
  const interrupted = (): boolean => tab.control.turn.obstacle() !== undefined;
  const givesUpAt = performance.now() + patienceMs;
  const isOver = (): unknown => interrupted() || page.dialog || findShown() || performance.now() > givesUpAt;
  let state: DownloadState = { stage: "expected" };
  let waiting = true;
  const stopped = tab.notifier.waitFor(() => !waiting || isOver(), deadline).then(() => expected.stopExpecting());
  stopped.catch(ignore);
  try {
    while (state.stage === "expected" && !isOver()) state = await Promise.race([expected.next(), stopped]);
    tab.notifier.notify();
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
  if (state.stage === "expected" && (page.dialog || !interrupted())) return findShown();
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
): Promise<string | undefined> {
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
  return state.path;
}

/** The path by which Pillion can read what the browser has saved. */
async function reachable(browserPath: string | undefined): Promise<string> {
  const path = browserPath && fromBrowserPath(browserPath);
  // macOS may say that a file in Downloads exists, and still refuse to open it.
  if (path && (await open(path).then((file) => file.close().then(() => true), ignore))) return path;
  throw new PillionError("ACTION_FAILED", "The browser has saved the download where Pillion cannot reach it.", {
    reason: "download_unreachable",
    effect_state: "committed",
    path: browserPath,
    recovery:
      "Do not download it again: tell the person where the file is. The browser is on another machine or in a sandbox, or the system keeps Pillion out of that folder.",
  });
}
