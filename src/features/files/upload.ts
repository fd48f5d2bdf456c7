import type { Protocol } from "devtools-protocol";
import type { PageDocument } from "../../browser/page/document.ts";
import type { Action } from "../../core/gate/action-context.ts";
import type { Call } from "../../core/gate/call-context.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import { LIMITS } from "../../protocol/limits.ts";
import type { SourceFile } from "../../store/file-roots.ts";
import { type ActionRequest, type Performed, perform_ } from "../actions/gesture.ts";
import { fileRoots } from "./saving.ts";
import { stage } from "./staging.ts";

export interface Upload {
  files: string[];
  mode: "input" | "drop";
}

export interface Uploaded {
  files: { name: string; bytes: number }[];
}

/** A click lets a page open the chooser for five seconds. */
const CHOOSER_MS = 5_000;

export async function upload(
  action: Action,
  order: Omit<ActionRequest, "intent">,
  { files: paths, mode }: Upload,
): Promise<Performed & Uploaded> {
  const { document } = order;
  const files = await sources(action.call, paths);
  const intent = { kind: "upload", mode, count: files.length } as const;
  // A refusal should not have to wait for the copy. Every check runs again after it.
  const { node } = await perform_(action, { ...order, intent: { ...intent, staged: false } });
  try {
    await stage(action, document, files);
    // The page's changes are asked for once it has the files, which may be after the click.
    const handOver = {
      ...order,
      changesChars: undefined,
      node: { ref: node.ref },
      intent: { ...intent, staged: true },
    };
    const done = mode === "drop" ? await perform_(action, handOver) : await throughChooser(action, handOver);
    return { ...done, files: files.map(({ name, bytes }) => ({ name, bytes })) };
  } finally {
    document.callNoWait("stageFiles", []);
  }
}

async function sources(call: Call, paths: string[]): Promise<SourceFile[]> {
  const roots = fileRoots(call);
  const files = await Promise.all(paths.map((path) => roots.source(path, "files")));
  if (files.reduce((sum, { bytes }) => sum + bytes, 0) <= LIMITS.uploadBytes) return files;
  throw new PillionError("LIMIT_EXCEEDED", `One upload takes at most ${LIMITS.uploadBytes / 2 ** 20} MiB.`, {
    reason: "files",
  });
}

/** A file input takes the files at once. Anything else is clicked, and the chooser that it opens is answered unseen. */
async function throughChooser(action: Action, order: ActionRequest): Promise<Performed> {
  const { page, tab, deadline } = action;
  const { document } = order;
  const { session } = document;
  const intercept = (enabled: boolean): Promise<unknown> =>
    session.send("Page.setInterceptFileChooserDialog", { enabled });
  let opened: Protocol.Page.FileChooserOpenedEvent | undefined;
  const stopListening = session.on("Page.fileChooserOpened", (event) => {
    opened ??= event;
    page.notifier.notify();
  });
  try {
    await document.whileResponsive(() => intercept(true), deadline);
    const done = await perform_(action, order);
    if (done.input !== "click") return done;
    const patience = Math.min(CHOOSER_MS, order.readyMs, deadline.remainingMs / 2);
    await tab.notifier.waitFor(() => opened ?? action.admit(), deadline, patience);
    await answer(action, document, opened);
    return { ...done, input: "assign" };
  } finally {
    stopListening();
    intercept(false).catch(ignore);
  }
}

async function answer(
  action: Action,
  document: PageDocument,
  opened: Protocol.Page.FileChooserOpenedEvent | undefined,
): Promise<void> {
  const { deadline } = action;
  const { session, world } = document;
  const backendNodeId = opened?.frameId === document.frame.id ? opened.backendNodeId : undefined;
  if (backendNodeId === undefined) {
    const what = opened ? "a chooser that belongs to no file input of its frame" : "no file chooser";
    throw new PillionError("ACTION_FAILED", `The target was clicked, and opened ${what}.`, {
      reason: "no_chooser",
      recovery: "Read the page, then upload to the file input itself, to the button that opens it, or with mode drop.",
    });
  }
  const { object } = await document.whileResponsive(
    () => session.send("DOM.resolveNode", { backendNodeId, executionContextId: world.id }),
    deadline,
  );
  await document.callWith("noteChooser", object.objectId ?? "", deadline);
  action.dispatching(document.frame.id);
  await document.call("answerChooser", { interventions: document.interventions }, deadline).catch((error: unknown) => {
    // The kernel's own refusals come before it touches the input.
    if (error instanceof PillionError && /^(?:USER_ACTIVE|TARGET_MISSING|INVALID_ARGUMENT)$/.test(error.code))
      action.swallowed();
    throw error;
  });
  action.confirmed();
}
