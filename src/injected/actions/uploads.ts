import { invalid, PillionError } from "../../protocol/errors.ts";
import type { Chunk, FileFacts, UploadIntent } from "../../protocol/files.ts";
import type { Point } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { contains, elementAt } from "../dom/flat-tree.ts";
import { refusesInput } from "../dom/states.ts";
import { isRendered } from "../dom/visibility.ts";
import { openModal } from "../views/dialogs.ts";
import type { Actionability } from "./actionability.ts";
import { announceChange } from "./fields.ts";
import { targetCovered, targetDisabled } from "./not-ready.ts";
import type { Plan } from "./plan.ts";
import { notKept } from "./read-back.ts";

/** Files on their way into the page. Their content is held as blobs, which the browser keeps outside the page's heap. */
export class Uploads {
  readonly #dom: Dom;
  readonly #actionability: Actionability;
  #staged: (FileFacts & { parts: Blob[] })[] = [];
  /** The input whose file chooser a click has opened. */
  #chooser: HTMLInputElement | undefined;

  constructor(dom: Dom, actionability: Actionability) {
    this.#dom = dom;
    this.#actionability = actionability;
  }

  stageFiles(files: FileFacts[]): void {
    this.#staged = files.map((facts) => ({ ...facts, parts: [] }));
    this.#chooser = undefined;
  }

  stageChunk({ file, index, base64 }: Chunk): void {
    const parts = this.#staged[file]?.parts;
    if (parts) parts[index] = new Blob([decode(base64)]);
  }

  requireStaged(): void {
    if (this.#staged.some(({ parts, size }) => parts.reduce((sum, part) => sum + part.size, 0) !== size))
      throw new PillionError("LIMIT_EXCEEDED", "The page has no room for these files.", { reason: "files" });
  }

  async stageFrom(input: unknown): Promise<boolean> {
    const found = isFileInput(input) ? [...(input.files ?? [])] : [];
    const verdicts = await Promise.all(this.#staged.map((facts, index) => isReadableAs(facts, found[index])));
    if (verdicts.includes(false)) return false;
    this.#staged = this.#staged.map((facts, index) => ({ ...facts, parts: found.slice(index, index + 1) }));
    return true;
  }

  noteChooser(input: unknown): void {
    this.#chooser = isFileInput(input) ? input : undefined;
  }

  answerChooser(): void {
    if (!this.#chooser)
      throw new PillionError("TARGET_MISSING", "The chooser's input has gone.", { reason: "node_gone" });
    requireFileCount(this.#chooser, this.#staged.length);
    this.#setFiles(this.#chooser);
  }

  planUpload(element: Element, { mode, count, staged }: UploadIntent): Plan {
    const control = element instanceof HTMLLabelElement && mode === "input" ? element.control : element;
    const planned = isFileInput(control)
      ? this.#planInput(control, count)
      : mode === "drop"
        ? this.#planDrop(element)
        : ({
            gesture: { input: "click", point: this.#actionability.findClickPoint(element), clicks: 1, button: "left" },
          } as const);
    return staged ? planned : { gesture: { input: "none" } };
  }

  /** Sites hide these inputs in every way there is, so one need not be in sight. */
  #planInput(input: HTMLInputElement, count: number): Plan {
    if (refusesInput(input)) throw targetDisabled(input);
    const modal = openModal(this.#dom);
    if (modal && isRendered(input) && !contains(modal, input))
      throw targetCovered(this.#dom, modal, "It lies outside a modal dialog that is open.");
    requireFileCount(input, count);
    return { gesture: { input: "assign" }, prepare: () => this.#setFiles(input) };
  }

  #planDrop(zone: Element): Plan {
    const point = this.#actionability.findDropPoint(zone);
    let taken = false;
    return {
      gesture: { input: "assign" },
      prepare: () => {
        taken = this.#drop(zone, point);
      },
      outcome: () => (taken ? {} : { error: notKept("The target does not take dropped files.", undefined) }),
    };
  }

  #drop(zone: Element, { x, y }: Point): boolean {
    const init = {
      bubbles: true,
      cancelable: true,
      composed: true,
      clientX: x,
      clientY: y,
      dataTransfer: this.#stagedTransfer(),
    };
    const cancels = (receiver: Element, type: string): boolean => !receiver.dispatchEvent(new DragEvent(type, init));
    const under = elementAt(x, y);
    const first = under && contains(zone, under) ? under : zone;
    cancels(first, "dragenter");
    // A zone may answer by laying a sheet over itself, which is then what takes the drop.
    const receiver = elementAt(x, y) ?? first;
    if (receiver !== first) cancels(receiver, "dragenter");
    const welcome = cancels(receiver, "dragover");
    const takesIt = welcome || isFileInput(receiver);
    const handled = cancels(receiver, takesIt ? "drop" : "dragleave");
    // What the browser does itself when a see-through input covers the zone.
    if (!handled && isFileInput(receiver)) this.#setFiles(receiver);
    return takesIt;
  }

  #stagedTransfer(): DataTransfer {
    const transfer = new DataTransfer();
    for (const { parts, name, type, lastModified } of this.#staged)
      transfer.items.add(new File(parts, name, { type, lastModified }));
    return transfer;
  }

  #setFiles(input: HTMLInputElement): void {
    input.files = this.#stagedTransfer().files;
    announceChange(input);
  }
}

function isFileInput(node: unknown): node is HTMLInputElement {
  return node instanceof HTMLInputElement && node.type === "file";
}

function requireFileCount(input: HTMLInputElement, count: number): void {
  if (count > 1 && !input.multiple) throw invalid("files", "This input takes one file only.");
}

function decode(base64: string): Uint8Array<ArrayBuffer> {
  // Browsers have this from version 140.
  const native = Reflect.get(Uint8Array, "fromBase64");
  if (native) return native(base64);
  const binary = atob(base64);
  const bytes = new Uint8Array(new ArrayBuffer(binary.length));
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

/** Behind a tunnel the same path may be another file, and a browser run by another user may see it but not read it. */
async function isReadableAs({ size, lastModified }: FileFacts, file: File | undefined): Promise<boolean> {
  if (file?.size !== size || Math.abs(file.lastModified - lastModified) > 1) return false;
  return file
    .slice(0, 1)
    .arrayBuffer()
    .then(Boolean, () => false);
}
