import * as z from "zod";
import { ChooserInterceptor } from "../../browser/page/file-input.ts";
import type { CallContext } from "../../core/gate/call-context.ts";
import { path, target } from "../../core/gate/fields.ts";
import { advice, field } from "../../protocol/advice.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { UploadIntent } from "../../protocol/files.ts";
import { LIMITS } from "../../protocol/limits.ts";
import type { SourceFile } from "../../store/file-roots.ts";
import type { ActionTarget, Performed } from "../actions/index.ts";
import { defineAction, perform, pinned } from "../actions/index.ts";
import { fileRoots } from "./saving.ts";
import { stage } from "./staging.ts";

/** A click lets a page open the chooser for five seconds. */
const CHOOSER_MS = 5_000;

export const upload = defineAction({
  action: "upload",
  summary: "Give files to an input, a button or a drop zone",
  doing: "Uploading to",
  fields: {
    target,
    files: z.array(path).min(1).max(LIMITS.uploadFiles).describe("under the working directory or another file root"),
    mode: z.enum(["input", "drop"]).default("input").describe("how the page gets them"),
  },
  shell: { positional: ["<target>", "<files...>"] },
  async run({ target, files: paths, mode }, step) {
    // The page's changes are asked for once it has the files, which may be after the click.
    const named = { ...step.on(target), withChanges: false };
    const { action, document } = named;
    const files = await sourceFiles(action, paths);
    const intent = { kind: "upload", mode, count: files.length } as const;
    // A refusal should not have to wait for the copy. Every check runs again after it.
    const { node } = await perform(named, { ...intent, staged: false });
    try {
      await stage(action, document, files);
      const receiver = { ...named, node: pinned(named.node, node.ref) };
      const done = await (mode === "drop" ? perform : throughChooser)(receiver, { ...intent, staged: true });
      return { ...done, data: { files: files.map(({ name, bytes }) => ({ name, bytes })) } };
    } finally {
      document.callNoWait("stageFiles", []);
    }
  },
});

async function sourceFiles(call: CallContext, paths: string[]): Promise<SourceFile[]> {
  const roots = fileRoots(call);
  const files = await Promise.all(paths.map((each) => roots.source(each, "files")));
  if (files.reduce((sum, { bytes }) => sum + bytes, 0) <= LIMITS.uploadBytes) return files;
  throw new PillionError("LIMIT_EXCEEDED", `One upload takes at most ${LIMITS.uploadBytes / 2 ** 20} MiB.`, {
    reason: "files",
  });
}

/** A file input takes the files at once. Anything else is clicked, and the chooser that it opens is answered unseen. */
async function throughChooser(receiver: ActionTarget, intent: UploadIntent): Promise<Performed> {
  const { action, document, readyMs } = receiver;
  const chooser = new ChooserInterceptor(action.page, document);
  try {
    action.checkAccess();
    await chooser.start(action.deadline);
    const done = await perform(receiver, intent);
    if (done.input !== "click") return done;
    const opened = action.waitUpTo(Math.min(CHOOSER_MS, readyMs), () => chooser.opened || action.checkAccess());
    await action.waitingFor("a file chooser", opened);
    await answerChooser(receiver, chooser);
    return { ...done, input: "assign" };
  } finally {
    chooser.stop();
  }
}

async function answerChooser({ action, document }: ActionTarget, chooser: ChooserInterceptor): Promise<void> {
  if (!(await chooser.passInputToKernel(action.deadline))) {
    const what = chooser.opened ? "a chooser that belongs to no file input of its frame" : "no file chooser";
    throw new PillionError("ACTION_FAILED", `The target was clicked, and opened ${what}.`, {
      reason: "no_chooser",
      recovery: advice`Read the page, then upload to the file input itself, to the button that opens it, or with ${field("mode")} drop.`,
    });
  }
  action.dispatching(document.frame.id);
  await action
    .callKernel(document, "answerChooser", { interventions: document.interventions })
    .catch((error: unknown) => {
      // The kernel's own refusals come before it touches the input.
      if (error instanceof PillionError && /^(?:USER_ACTIVE|TARGET_MISSING|INVALID_ARGUMENT)$/.test(error.code))
        action.hadNoEffect();
      throw error;
    });
  action.confirmed();
}
