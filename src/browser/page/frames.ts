import bridgeSource from "built:bridge";
import kernelSource from "built:kernel";
import type { Protocol } from "devtools-protocol";
import { EventEmitter } from "eventemitter3";
import type { ChangeNotifier } from "../../primitives/change-notifier.ts";
import type { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { BRIDGE_SOURCE } from "../../protocol/bridge.ts";
import type { PillionError } from "../../protocol/errors.ts";
import { type FallbackReport, isDebuggerRefusal, type NumberedSignal } from "../../protocol/fallback.ts";
import { BINDING, type KernelOptions, type KernelSignal, WORLD } from "../../protocol/kernel.ts";
import type { CdpSession } from "../cdp.ts";
import { browserPage, promptFor } from "./browser-pages.ts";
import { type DocumentHost, PageDocument } from "./document.ts";
import type { Targets } from "./targets.ts";

export interface Frame {
  readonly id: string;
  parentId: string | undefined;
  url: string;
  /** The browser shows its own error page for `url`. */
  failed: boolean;
  /** The network error behind that, where it is known. */
  netError?: string | undefined;
  contentType?: string;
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
  /** A prerendered page has taken the main frame's place, which the browser reports with no navigation. */
  prerenderShown: [frame: Protocol.Page.Frame];
}

/** A tab's frames, each with the kernel of its present document. */
export class Frames extends EventEmitter<FrameEvents> {
  readonly #frames = new Map<string, Frame>();
  readonly #notifier: ChangeNotifier;
  readonly #host: DocumentHost;
  #mainId = "";
  #scripts: Protocol.Page.AddScriptToEvaluateOnNewDocumentRequest[] = [];
  /** The extension's own world has the kernels of documents that came while the debugger was away. */
  #extensionOrigin: string | undefined;
  #unreachable = false;

  constructor(notifier: ChangeNotifier, host: DocumentHost) {
    super();
    this.#notifier = notifier;
    this.#host = host;
  }

  get main(): Frame {
    return this.#frame(this.#mainId);
  }

  get(id: string): Frame | undefined {
    return this.#frames.get(id);
  }

  get all(): Frame[] {
    return [...this.#frames.values()];
  }

  /** What the browser shows in place of the main document, if the agent can or may not work in that. */
  get obstacle(): PillionError | undefined {
    const { failed, netError } = this.main;
    return (failed ? promptFor(netError) : undefined) ?? (this.#unreachable ? browserPage() : undefined);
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
      this.#host.unblocked().throwIfAborted();
      const { obstacle } = this;
      if (obstacle) throw obstacle;
      if (this.main.document) return this.main.document;
      await this.#notifier.waitFor(
        () => this.main.document || this.obstacle || this.#host.unblocked().aborted,
        deadline,
      );
    }
  }

  /** Tells a document which of its elements hold which child frames. */
  async registerChildFrames(parent: PageDocument, deadline: Deadline): Promise<void> {
    if (!parent.attached) return this.#registerByPosition(parent, deadline);
    const unregistered = [...this.#frames.values()].filter(
      (frame) => frame.parentId === parent.frame.id && frame.registeredWith !== parent,
    );
    if (unregistered.length === 0) return;
    const register = async (frame: Frame): Promise<void> => {
      const { backendNodeId } = await parent.session.send("DOM.getFrameOwner", { frameId: frame.id });
      await parent.passNode("registerFrame", backendNodeId, frame.id);
      frame.registeredWith = parent;
    };
    const registerAll = async (): Promise<unknown> => {
      const registered = new Set(await parent.registerFrameOwners().catch(ignore));
      for (const frame of unregistered) if (registered.has(frame.id)) frame.registeredWith = parent;
      // The rest are in shadow roots, and cost four commands each.
      const rest = unregistered.filter(({ id }) => !registered.has(id));
      return Promise.all(rest.map((frame) => register(frame).catch(ignore)));
    };
    await parent.whileResponsive(registerAll, deadline);
  }

  /** Without the debugger, a frame is matched with its element by its index in its parent's `window.frames`. */
  async #registerByPosition(parent: PageDocument, deadline: Deadline): Promise<void> {
    const unregistered = this.documents.filter(({ frame }) => frame.parentId && !frame.registeredWith);
    if (unregistered.length === 0) return;
    const own = (await parent.call("framePosition", undefined, deadline)).join();
    const register = async (child: PageDocument): Promise<void> => {
      const position = await child.call("framePosition", undefined, deadline);
      const index = position.pop() ?? -1;
      if (position.join() !== own || index < 0) return;
      await parent.call("registerFrameAt", { index, frameId: child.frame.id }, deadline);
      Object.assign(child.frame, { parentId: parent.frame.id, registeredWith: parent });
    };
    await Promise.all(unregistered.map((child) => register(child).catch(ignore)));
  }

  async start(targets: Targets, options: KernelOptions): Promise<void> {
    const source = `((boot)=>{${kernelSource}\n})(${JSON.stringify(options)})`;
    const bridge = `((bridgeName)=>{${bridgeSource}\n})("${options.bridgeName}")\n//# sourceURL=${BRIDGE_SOURCE}`;
    this.#scripts = [
      { source: bridge, runImmediately: true },
      { source, worldName: WORLD, runImmediately: true },
    ];
    targets.onGone((session) => this.#endDocuments(({ session: its }) => its === session));
    await targets.each((session) => {
      if (session.kind === "worker") return undefined;
      this.#listen(session);
      return Promise.all([
        session.send("Page.enable"),
        this.refresh(session),
        session.send("Runtime.enable"),
        session.send("Runtime.addBinding", { name: BINDING, executionContextName: WORLD }),
        ...this.#scripts.map((script) => session.send("Page.addScriptToEvaluateOnNewDocument", script)),
      ]);
    });
  }

  /** Asks a session which frames it has. */
  async refresh(session: CdpSession): Promise<void> {
    // An answer is handled after the events that came with it, so the tree may be older than those events.
    const navigated = new Set<string>();
    const stopListening = session.on("Page.frameNavigated", ({ frame }) => navigated.add(frame.id));
    try {
      this.#addTree((await session.send("Page.getFrameTree")).frameTree, session, navigated);
    } catch (error) {
      if (!isDebuggerRefusal(error)) throw error;
    } finally {
      stopListening();
    }
  }

  setMain(frame: Protocol.Page.Frame, root: CdpSession): void {
    this.#update(frame, root);
  }

  acceptKernelsFrom(extensionOrigin: string): void {
    this.#extensionOrigin = extensionOrigin;
  }

  /** The main frame shows a page that neither the debugger nor a script may enter. */
  markUnreachable(): void {
    this.#unreachable = true;
    this.#endDocuments(() => true);
  }

  /** Ends a document of which the debugger can no longer say that it has gone. */
  forget(document: PageDocument): void {
    if (document.frame === this.main) this.#endDocuments((each) => each === document);
    else this.#remove(document.frame.id);
  }

  /** Takes a signal that came without the debugger, and returns the document that it is from. */
  receiveByPort(
    { kernelId, isMain, signal }: Extract<FallbackReport, { type: "signal" }>,
    root: CdpSession,
  ): PageDocument | undefined {
    const known = this.documents.find((document) => document.kernelId === kernelId);
    if (known) this.#receive(known, signal);
    if (known || signal.type !== "ready") return known;
    // Only the debugger knows a frame's id and parent, so these stand in until it is back.
    const frame = isMain
      ? this.main
      : Object.assign(this.#frame(kernelId), { parentId: this.#mainId, url: signal.url });
    return this.#begin(frame, signal, root);
  }

  end(reason: PillionError): void {
    for (const document of this.documents) document.end(reason);
  }

  #listen(session: CdpSession): void {
    const worlds = new Map<number, { frameId: string; uniqueId: string; document?: PageDocument }>();
    let wasCleared = false;
    session.on("Runtime.executionContextCreated", ({ context }) => {
      if (context.auxData?.isDefault) {
        const frameId = String(context.auxData.frameId);
        if (wasCleared && !this.#frames.has(frameId)) this.#enterPrerendered(session).catch(ignore);
        wasCleared = false;
        this.#frame(frameId).pageWorld = context.uniqueId;
      }
      if (context.name === WORLD || context.origin === this.#extensionOrigin)
        worlds.set(context.id, { frameId: String(context.auxData?.frameId), uniqueId: context.uniqueId });
    });
    session.on("Runtime.executionContextDestroyed", ({ executionContextUniqueId: ended }) => {
      for (const [id, { uniqueId }] of worlds) if (uniqueId === ended) worlds.delete(id);
      this.#endDocuments(({ world }) => world.uniqueId === ended);
    });
    session.on("Runtime.executionContextsCleared", () => {
      worlds.clear();
      wasCleared = session.kind === "page";
      if (wasCleared) this.main.netError = undefined;
      this.#endDocuments((each) => each.session === session);
    });
    session.on("Runtime.bindingCalled", ({ name, payload, executionContextId: id }) => {
      const world = name === BINDING ? worlds.get(id) : undefined;
      if (!world) return;
      const signal: NumberedSignal = JSON.parse(payload);
      if (signal.type === "ready")
        world.document = this.#begin(this.#frame(world.frameId), signal, session, { id, uniqueId: world.uniqueId });
      else if (world.document) this.#receive(world.document, signal);
      this.#notifier.notify();
    });
    session.on("Page.frameAttached", ({ frameId, parentFrameId }) => {
      this.#frame(frameId).parentId = parentFrameId;
    });
    session.on("Page.frameNavigated", ({ frame }) => {
      if (!frame.parentId) this.#unreachable = false;
      this.#update(frame, session);
    });
    session.on("Page.navigatedWithinDocument", ({ frameId, url }) => {
      this.#frame(frameId).url = url;
    });
    session.on("Page.frameDetached", ({ frameId, reason }) => reason === "remove" && this.#remove(frameId));
  }

  #receive(document: PageDocument, signal: NumberedSignal): void {
    if (signal.serial <= document.lastSignal) return;
    document.lastSignal = signal.serial;
    if (signal.type === "loaded") document.title = signal.title;
    else if (signal.type === "confirmed") {
      document.confirmation = signal;
      document.noteReply(signal.reply);
    } else this.emit("signal", document, signal);
  }

  /** A page that was prerendered before the tab was adopted has run no kernel. */
  async #enterPrerendered(session: CdpSession): Promise<void> {
    const { frameTree } = await session.send("Page.getFrameTree");
    if (frameTree.frame.id === this.#mainId) return;
    this.emit("prerenderShown", frameTree.frame);
    this.#addTree(frameTree, session, new Set());
    for (const script of this.#scripts) {
      const { identifier } = await session.send("Page.addScriptToEvaluateOnNewDocument", script);
      await session.send("Page.removeScriptToEvaluateOnNewDocument", { identifier });
    }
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

  #update(
    { id, parentId, url, urlFragment = "", unreachableUrl, mimeType }: Protocol.Page.Frame,
    session: CdpSession,
  ): void {
    const frame = this.#frame(id);
    Object.assign(frame, {
      url: unreachableUrl ?? (url + urlFragment || "about:blank"),
      failed: unreachableUrl !== undefined,
      contentType: mimeType,
    });
    frame.parentId = parentId ?? frame.parentId;
    if (session.kind !== "page" || parentId || id === this.#mainId) return;
    this.#remove(this.#mainId);
    this.#mainId = id;
  }

  /** Takes in a kernel that has made itself known, for the first time or to a debugger that has come back. */
  #begin(
    frame: Frame,
    { id, contentType }: Extract<KernelSignal, { type: "ready" }>,
    session: CdpSession,
    world?: PageDocument["world"],
  ): PageDocument {
    const known = this.documents.find(({ kernelId }) => kernelId === id);
    const document = known ?? new PageDocument(id, frame, session, this.#host);
    if (frame.document && frame.document !== known) this.#endDocuments((each) => each === frame.document);
    if (document.frame !== frame) this.#frames.delete(document.frame.id);
    Object.assign(document, { frame, session }, world && { world, attached: true });
    Object.assign(frame, { document, contentType });
    if (frame === this.main) this.#unreachable = false;
    if (known) return known;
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
