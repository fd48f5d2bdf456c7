import * as z from "zod";
import type { ActionContext } from "../../core/gate/action-context.ts";
import { OUTPUT_FIELDS, target } from "../../core/gate/fields.ts";
import { parseUrl } from "../../primitives/urls.ts";
import { advice, tool } from "../../protocol/advice.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { isWebPage } from "../../protocol/files.ts";
import { defineAction, LEFT_CLICK, type Performed, perform, whenAccepted } from "../actions/index.ts";
import { type FileSource, fileAt, fileInFrame, shownPdfs } from "../documents/index.ts";
import { collect, fetchTo, type SavedDownload } from "./collecting.ts";
import { type Place, placeFor } from "./placing.ts";

/** A dialog may say that there will be no file, so the answer to one does not wait for as long as a click does. */
const AFTER_DIALOG_MS = 10_000;

export const download = defineAction({
  action: "download",
  summary: "Save the download that a click causes, the file at an address, or the PDF that the tab shows",
  doing: "Downloading",
  fields: {
    target: target.optional(),
    url: z.string().transform(parseUrl).optional().describe("the address"),
    ...OUTPUT_FIELDS,
  },
  shell: { positional: ["[target]", "[output]"], examples: ["--url https://example.com/report.csv --context-id <id>"] },
  prepare(args, { runtime }) {
    if (args.url !== undefined && args.target !== undefined) throw invalid("url", "Give target or url, not both.");
    if (args.url?.startsWith("http")) runtime.requireSite(args.url);
    return args;
  },
  async run({ target, url, ...destination }, step) {
    const { action, main } = step;
    const place = await placeFor(action, destination);
    const fetched = async (source: FileSource) => {
      action.dispatchingRead();
      // A refusal by the server is an answer too, and leaves no doubt about the page.
      const file = await fetchTo(action, source, place).finally(() => action.confirmed());
      return { document: main, data: { file } };
    };
    if (target === undefined) return fetched(url === undefined ? await shownFile(action) : fileAt(action, url));

    const trigger = { ...step.on(target), withChanges: false, purpose: "download" as const };
    const pdfs = shownPdfs(action);
    if (pdfs.length > 0 && trigger.node) {
      await action.page.frames.registerChildFrames(trigger.document, action.deadline);
      const { frameId } = await action.callKernel(trigger.document, "fileBehind", trigger.node);
      const frame = pdfs.find(({ id }) => id === frameId);
      if (frame) return fetched(await fileInFrame(action.page, frame));
    }
    let clicked: Performed | undefined;
    const behind = action.session.liveLink?.keyToStayBehind(action.tab.id);
    const file = await collect(action, place, async () => {
      clicked = await perform(trigger, { ...LEFT_CLICK, behind });
    });
    if (file) return { document: trigger.document, ...clicked, data: { file } };
    resumeAfterDialog(action, place);
    const recovery = advice`Answer it with ${tool("browser_interact", "dialog")}; if you accept, that call saves the file.`;
    throw (action.page.blocker ?? new PillionError("ACTION_FAILED", "No download began.")).with({ recovery });
  },
});

function shownFile(action: ActionContext): Promise<FileSource> {
  const { main } = action.page.frames;
  const [frame, another] = isWebPage(main.contentType ?? "") ? shownPdfs(action) : [main];
  if (frame && !another) return fileInFrame(action.page, frame);
  throw invalid("target", "download needs a target or a url, unless the tab shows exactly one file, such as a PDF.");
}

function resumeAfterDialog({ page: { dialog } }: ActionContext, place: Place): void {
  if (!dialog) return;
  whenAccepted(dialog, async (action, answer): Promise<{ file?: SavedDownload }> => {
    const file = await collect(action, place, answer, Math.min(AFTER_DIALOG_MS, action.deadline.waitBudgetMs / 2));
    if (file) return { file };
    if (action.page.dialog) resumeAfterDialog(action, place);
    else action.response.warn("No download has begun. If one does later, a reply will say where the browser saved it.");
    return {};
  });
}
