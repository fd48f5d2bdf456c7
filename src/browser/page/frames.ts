import bridgeSource from "built:bridge";
import kernelSource from "built:kernel";
import type { Protocol } from "devtools-protocol";
import { EventEmitter } from "eventemitter3";
import type { ChangeNotifier } from "../../primitives/change-notifier.ts";
import type { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { BRIDGE_SOURCE } from "../../protocol/bridge.ts";
import type { PillionError } from "../../protocol/errors.ts";
import { BINDING, type KernelOptions, type KernelSignal, WORLD } from "../../protocol/kernel.ts";
import type { CdpSession } from "../cdp.ts";
import { PageDocument } from "./document.ts";
import type { Targets } from "./targets.ts";

export interface Frame {
  readonly id: string;
  parentId: string | undefined;
  url: string;
  /** The browser shows its own error page for `url`. */
  failed: boolean;
  document: PageDocument | undefined;
  /** The unique id of the page's own world in its latest document. */
  pageWorld?: string;
  /** How many documents it has had. */
  documents: number;
  /** The parent document that has been told which of its elements holds this frame. */
  registeredWith?: PageDocument;
}

interface FrameEvents {
  signal: [document: PageDocument, signal: KernelSignal];
  /** A document's kernel is ready. */
  document: [document: PageDocument];
  documentGone: [document: PageDocument];
}

/** A tab's frames, each with the kernel of its present document. */
export class Frames extends EventEmitter<FrameEvents> {
  readonly #frames = new Map<string, Frame>();
  readonly #notifier: ChangeNotifier;
  readonly #unblocked: () => AbortSignal;
  #mainId = "";

  constructor(notifier: ChangeNotifier, unblocked: () => AbortSignal) {
    super();
    this.#notifier = notifier;
    this.#unblocked = unblocked;
  }

  get main(): Frame {
    return this.#frame(this.#mainId);
  }

  get(id: string): Frame | undefined {
    return this.#frames.get(id);
  }

  get documents(): PageDocument[] {
    return [...this.#frames.values()].flatMap(({ document }) => document ?? []);
  }

  parentOf({ frame }: PageDocument): PageDocument | undefined {
    return frame.parentId ? this.#frames.get(frame.parentId)?.document : undefined;
  }

  /** The address whose origin a frame has. One without an address of its own has its parent's. */
  ownerUrl(frame: Frame): string {
    const parent = frame.url.startsWith("about:") && this.#frames.get(frame.parentId ?? "");
    return parent ? this.ownerUrl(parent) : frame.url;
  }

  /** Each step from a document out to the main one, with the parent told which of its elements holds the child. */
  async *towardsMain(
    document: PageDocument,
    deadline: Deadline,
  ): AsyncGenerator<{ child: PageDocument; parent: PageDocument }> {
    for (let child = document, parent = this.parentOf(child); parent; child = parent, parent = this.parentOf(child)) {
      await this.registerChildFrames(parent, deadline);
      yield { child, parent };
    }
  }

  /** The main document, waiting out the moment between two. */
  async mainDocument(deadline: Deadline): Promise<PageDocument> {
    for (;;) {
      this.#unblocked().throwIfAborted();
      if (this.main.document) return this.main.document;
      await this.#notifier.waitFor(() => this.main.document || this.#unblocked().aborted, deadline);
    }
  }

  /** Tells a document which of its elements hold which child frames. */
  async registerChildFrames(parent: PageDocument, deadline: Deadline): Promise<void> {
    const unregistered = [...this.#frames.values()].filter(
      (frame) => frame.parentId === parent.frame.id && frame.registeredWith !== parent,
    );
    if (unregistered.length === 0) return;
    const register = async (frame: Frame): Promise<void> => {
      const { backendNodeId } = await parent.session.send("DOM.getFrameOwner", { frameId: frame.id });
      await parent.passNode("registerFrame", backendNodeId, frame.id);
      frame.registeredWith = parent;
    };
    await parent.whileResponsive(
      () => Promise.all(unregistered.map((frame) => register(frame).catch(ignore))),
      deadline,
    );
  }

  async start(targets: Targets, options: KernelOptions): Promise<void> {
    const source = `((boot)=>{${kernelSource}\n})(${JSON.stringify(options)})`;
    const bridge = `((bridgeName)=>{${bridgeSource}\n})("${options.bridgeName}")\n//# sourceURL=${BRIDGE_SOURCE}`;
    targets.onGone((session) => this.#endDocuments(({ session: its }) => its === session));
    await targets.each((session) => {
      if (session.kind === "worker") return undefined;
      this.#listen(session);
      // An answer is handled after the events that came with it, so the tree may be older than those events.
      const navigated = new Set<string>();
      const stopListening = session.on("Page.frameNavigated", ({ frame }) => navigated.add(frame.id));
      return Promise.all([
        session.send("Page.enable"),
        session
          .send("Page.getFrameTree")
          .then(({ frameTree }) => this.#addTree(frameTree, session, navigated))
          .finally(stopListening),
        session.send("Runtime.enable"),
        session.send("Runtime.addBinding", { name: BINDING, executionContextName: WORLD }),
        session.send("Page.addScriptToEvaluateOnNewDocument", { source, worldName: WORLD, runImmediately: true }),
        session.send("Page.addScriptToEvaluateOnNewDocument", { source: bridge, runImmediately: true }),
      ]);
    });
  }

  end(reason: PillionError): void {
    for (const document of this.documents) document.end(reason);
  }

  #listen(session: CdpSession): void {
    const worlds = new Map<number, { frameId: string; uniqueId: string; document?: PageDocument }>();
    session.on("Runtime.executionContextCreated", ({ context }) => {
      if (context.auxData?.isDefault) this.#frame(String(context.auxData.frameId)).pageWorld = context.uniqueId;
      if (context.name === WORLD)
        worlds.set(context.id, { frameId: String(context.auxData?.frameId), uniqueId: context.uniqueId });
    });
    session.on("Runtime.executionContextDestroyed", ({ executionContextUniqueId: ended }) => {
      for (const [id, { uniqueId }] of worlds) if (uniqueId === ended) worlds.delete(id);
      this.#endDocuments(({ world }) => world.uniqueId === ended);
    });
    session.on("Runtime.executionContextsCleared", () => {
      worlds.clear();
      this.#endDocuments((each) => each.session === session);
    });
    session.on("Runtime.bindingCalled", ({ name, payload, executionContextId: id }) => {
      const world = name === BINDING ? worlds.get(id) : undefined;
      if (!world) return;
      const signal: KernelSignal = JSON.parse(payload);
      if (signal.type === "ready")
        world.document = this.#begin(this.#frame(world.frameId), session, { id, uniqueId: world.uniqueId });
      else if (world.document && signal.type === "loaded") world.document.title = signal.title;
      else if (world.document) this.emit("signal", world.document, signal);
      this.#notifier.notify();
    });
    session.on("Page.frameAttached", ({ frameId, parentFrameId }) => {
      this.#frame(frameId).parentId = parentFrameId;
    });
    session.on("Page.frameNavigated", ({ frame }) => this.#update(frame, session));
    session.on("Page.navigatedWithinDocument", ({ frameId, url }) => {
      this.#frame(frameId).url = url;
    });
    session.on("Page.frameDetached", ({ frameId, reason }) => reason === "remove" && this.#remove(frameId));
  }

  #frame(id: string): Frame {
    const frame = this.#frames.get(id) ?? {
      id,
      parentId: undefined,
      url: "about:blank",
      failed: false,
      document: undefined,
      documents: 0,
    };
    this.#frames.set(id, frame);
    return frame;
  }

  #addTree({ frame, childFrames = [] }: Protocol.Page.FrameTree, session: CdpSession, navigated: Set<string>): void {
    if (navigated.has(frame.id)) return;
    this.#update(frame, session);
    for (const child of childFrames) this.#addTree(child, session, navigated);
  }

  #update({ id, parentId, url, urlFragment = "", unreachableUrl }: Protocol.Page.Frame, session: CdpSession): void {
    const frame = this.#frame(id);
    Object.assign(frame, {
      url: unreachableUrl ?? (url + urlFragment || "about:blank"),
      failed: unreachableUrl !== undefined,
    });
    frame.parentId = parentId ?? frame.parentId;
    if (session.kind !== "page" || parentId || id === this.#mainId) return;
    this.#remove(this.#mainId);
    this.#mainId = id;
  }

  #begin(frame: Frame, session: CdpSession, world: PageDocument["world"]): PageDocument {
    this.#endDocuments((each) => each === frame.document);
    const document = new PageDocument(frame, session, world, this.#unblocked);
    frame.document = document;
    frame.documents++;
    this.emit("document", document);
    return document;
  }

  #endDocuments(ended: (document: PageDocument) => boolean): void {
    for (const document of this.documents.filter(ended)) {
      if (document.gone) continue;
      document.end();
      document.frame.document = undefined;
      this.emit("documentGone", document);
      // A document that moves to another process takes its frames along without any event about them.
      for (const child of this.#frames.values()) if (child.registeredWith === document) this.#remove(child.id);
    }
    this.#notifier.notify();
  }

  #remove(id: string): void {
    this.#endDocuments(({ frame }) => frame.id === id);
    this.#frames.delete(id);
    for (const child of this.#frames.values()) if (child.parentId === id) this.#remove(child.id);
  }
}
