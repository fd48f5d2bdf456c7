import type { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import type { Chunk } from "../../protocol/files.ts";
import { CdpError } from "../cdp.ts";
import { documentChanged, type PageDocument } from "./document.ts";
import type { Page } from "./page.ts";
import type { Prompts } from "./prompts.ts";

/** The CDP side of uploads: getting files into a document's kernel, and answering a file chooser. */

/** Lets the browser read the files itself. False where it cannot, as in a container or without access to file URLs. */
export async function stageFilesByPath(document: PageDocument, paths: string[], deadline: Deadline): Promise<boolean> {
  const { session, world } = document;
  const expression = 'Object.assign(document.createElement("input"), { type: "file", multiple: true })';
  const { result } = await document.whileResponsive(
    () => session.send("Runtime.evaluate", { expression, uniqueContextId: world.uniqueId }),
    deadline,
  );
  const { objectId } = result;
  if (!objectId) return false;
  try {
    await document.whileResponsive(() => session.send("DOM.setFileInputFiles", { objectId, files: paths }), deadline);
    return await document.callWith("stageFrom", objectId, deadline);
  } catch (error) {
    if (!(error instanceof CdpError)) throw error;
    ignore(error);
    return false;
  }
}

/** The engine copies a call's argument into source text before it compiles that, so a chunk is sent as source. */
export async function stageChunk(
  document: PageDocument,
  { file, index, base64 }: Chunk,
  deadline: Deadline,
): Promise<void> {
  const { session, world } = document;
  const expression = `pillion.call("stageChunk",{file:${file},index:${index},base64:"${base64}"})`;
  await document
    .whileResponsive(() => session.send("Runtime.evaluate", { expression, uniqueContextId: world.uniqueId }), deadline)
    .catch((error: unknown) => Promise.reject(error instanceof CdpError ? documentChanged() : error));
}

/** Takes the file chooser that a document opens, so that the kernel can answer it. */
export class ChooserInterceptor {
  readonly #document: PageDocument;
  readonly #prompts: Prompts;
  #opened: { frameId: string; backendNodeId?: number } | undefined;

  constructor({ prompts, notifier }: Page, document: PageDocument) {
    this.#document = document;
    this.#prompts = prompts;
    prompts.onChooser = (chooser) => {
      this.#opened ??= chooser;
      notifier.notify();
    };
  }

  get opened(): boolean {
    return this.#opened !== undefined;
  }

  async start(deadline: Deadline): Promise<void> {
    await this.#document.whileResponsive(() => this.#prompts.beginAgentsTurn(), deadline);
  }

  stop(): void {
    this.#prompts.onChooser = undefined;
  }

  /** Tells the kernel which input the chooser belongs to. False if that is no file input of this document. */
  async passInputToKernel(deadline: Deadline): Promise<boolean> {
    const document = this.#document;
    const backendNodeId = this.#opened?.frameId === document.frame.id ? this.#opened.backendNodeId : undefined;
    if (backendNodeId === undefined) return false;
    const { object } = await document.whileResponsive(
      () => document.session.send("DOM.resolveNode", { backendNodeId, executionContextId: document.world.id }),
      deadline,
    );
    await document.callWith("noteChooser", object.objectId ?? "", deadline);
    return true;
  }
}
