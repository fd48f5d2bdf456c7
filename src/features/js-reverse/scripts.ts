import type { Protocol } from "devtools-protocol";
import { EventEmitter } from "eventemitter3";
import QuickLRU from "quick-lru";
import type { CdpSession } from "../../browser/cdp.ts";
import type { Page } from "../../browser/page/page.ts";
import { ignore } from "../../primitives/trace.ts";
import { REVERSE } from "../../protocol/limits.ts";
import type { Credentials } from "./redactor.ts";
import { type Position, Text } from "./text.ts";

/** The name of the code that js-reverse itself runs in a page. */
export const OWN_SOURCE = "pillion-reverse";
const OWN_NAME = /^pillion-(?:bridge|reverse|script-\d+)$/;
/** Pillion's calls into a page are shorter than this, and too many to tell the debugger of each. */
const WORTH_SKIPPING = 500;

type Parsed = Protocol.Debugger.ScriptParsedEvent;

interface Instance {
  session: CdpSession;
  scriptId: string;
  contextId: number;
}

/** A position in the code as the engine counts it: from 0, and for an inline script within its document. */
export interface EnginePosition {
  lineNumber: number;
  columnNumber?: number;
}

export interface StackFrame extends EnginePosition {
  functionName: string;
  url: string;
  script: Script | undefined;
}

/** One text at one address. It keeps its id through reloads, and however many frames run it. */
export class Script {
  readonly id: string;
  readonly parsed: Parsed;
  /** The address of the document or worker that it runs in, which the site lists judge. */
  readonly documentUrl: string;
  readonly runsIn: "page" | "frame" | "worker";
  instances: Instance[] = [];
  readonly #credentials: Credentials;
  #text: Text | undefined;

  constructor(id: string, parsed: Parsed, documentUrl: string, runsIn: Script["runsIn"], credentials: Credentials) {
    this.#credentials = credentials;
    this.id = id;
    this.parsed = parsed;
    this.documentUrl = documentUrl;
    this.runsIn = runsIn;
  }

  get url(): string {
    return this.parsed.url;
  }

  get kind(): "module" | "evaluated" | "inline" | "file" {
    const { isModule, url, embedderName = url, hasSourceURL, startLine, startColumn } = this.parsed;
    if (isModule) return "module";
    if (!embedderName || (hasSourceURL && embedderName === url)) return "evaluated";
    return startLine + startColumn > 0 ? "inline" : "file";
  }

  /** Undefined if the browser no longer has it. */
  async text(): Promise<Text | undefined> {
    const instance = this.instances.at(-1);
    if (this.#text || !instance) return this.#text;
    const { session, scriptId } = instance;
    const answer = await session.send("Debugger.getScriptSource", { scriptId }).catch(ignore);
    // Servers put a user's tokens in inline scripts; in a library, such names are only code.
    if (answer && this.kind === "inline") this.#credentials.learnBody(answer.scriptSource);
    this.#text ??= answer && new Text(answer.scriptSource);
    return this.#text;
  }

  fromEngine({ lineNumber, columnNumber = 0 }: EnginePosition): Position {
    const line = lineNumber - this.parsed.startLine + 1;
    return { line, column: columnNumber + 1 - (line === 1 ? this.parsed.startColumn : 0) };
  }

  toEngine({ line, column }: Position): Required<EnginePosition> {
    const { startLine, startColumn } = this.parsed;
    return { lineNumber: line - 1 + startLine, columnNumber: column - 1 + (line === 1 ? startColumn : 0) };
  }
}

/** The page's scripts in all of a tab's frames and workers. Pillion's own, and other extensions', are left out. */
export class Scripts extends EventEmitter<{ evaluated: [script: Script, stack: StackFrame[]] }> {
  dropped = 0;
  readonly #page: Page;
  readonly #credentials: Credentials;
  readonly #byContent = new Map<string, Script>();
  readonly #byEngineId = new WeakMap<CdpSession, QuickLRU<string, Script>>();
  #serial = 0;

  constructor(page: Page, credentials: Credentials) {
    super();
    this.#credentials = credentials;
    this.#page = page;
    page.targets.onGone((session) => this.#forget((instance) => instance.session === session));
  }

  get all(): Script[] {
    return [...this.#byContent.values()];
  }

  listen(session: CdpSession): void {
    const known = new QuickLRU<string, Script>({ maxSize: REVERSE.scripts });
    let workerUrl: string | undefined;
    this.#byEngineId.set(session, known);
    session.on("Debugger.scriptParsed", (parsed) => {
      const { scriptId, url, executionContextAuxData: world, length = 0 } = parsed;
      known.delete(scriptId);
      if (parsed.scriptLanguage === "WebAssembly") return;
      if ((session.kind !== "worker" && world?.isDefault === false) || OWN_NAME.test(url)) {
        const positions = [{ lineNumber: 0, columnNumber: 0 }];
        if (length > WORTH_SKIPPING)
          session.send("Debugger.setBlackboxedRanges", { scriptId, positions }).catch(ignore);
        return;
      }
      workerUrl ||= parsed.embedderName;
      const frame = this.#page.frames.get(String(world?.frameId));
      const runsIn =
        session.kind === "worker" ? "worker" : frame?.parentId || session.kind === "iframe" ? "frame" : "page";
      const script = this.#add(parsed, (runsIn === "worker" ? workerUrl : frame?.url) ?? "", runsIn);
      script.instances = [...script.instances.slice(-20), { session, scriptId, contextId: parsed.executionContextId }];
      known.set(scriptId, script);
      const stack = script.kind === "evaluated" ? this.stackOf(session, parsed.stackTrace) : [];
      if (stack.length > 0) this.emit("evaluated", script, stack);
    });
    session.on("Runtime.executionContextDestroyed", ({ executionContextId }) =>
      this.#forget((instance) => instance.session === session && instance.contextId === executionContextId),
    );
    session.on("Runtime.executionContextsCleared", () => this.#forget((instance) => instance.session === session));
  }

  of(session: CdpSession, scriptId: string): Script | undefined {
    return this.#byEngineId.get(session)?.get(scriptId);
  }

  /** The latest script at this address that holds this line. */
  at(url: string, { lineNumber, columnNumber = 0 }: EnginePosition): Script | undefined {
    return this.all.findLast(
      ({ parsed: it, instances }) =>
        it.url === url &&
        instances.length > 0 &&
        (lineNumber - it.startLine || columnNumber - it.startColumn) >= 0 &&
        (lineNumber - it.endLine || columnNumber - it.endColumn) <= 0,
    );
  }

  /** The page's frames of a stack, through its asynchronous callers too. */
  stackOf(session: CdpSession, trace: Protocol.Runtime.StackTrace | undefined): StackFrame[] {
    const frames: StackFrame[] = [];
    for (let part = trace; part && frames.length < REVERSE.stackFrames; part = part.parent) {
      for (const { scriptId, ...frame } of part.callFrames) {
        const script = this.of(session, scriptId);
        if (script || /^https?:/.test(frame.url)) frames.push({ ...frame, script });
      }
    }
    return frames.slice(0, REVERSE.stackFrames);
  }

  #add(parsed: Parsed, documentUrl: string, runsIn: Script["runsIn"]): Script {
    const key = [
      parsed.hash,
      parsed.url,
      parsed.startLine,
      parsed.startColumn,
      runsIn,
      URL.canParse(documentUrl) && new URL(documentUrl).origin,
    ].join();
    const script =
      this.#byContent.get(key) ?? new Script(`s${++this.#serial}`, parsed, documentUrl, runsIn, this.#credentials);
    this.#byContent.set(key, script);
    if (this.#byContent.size > REVERSE.scripts) this.#makeRoom();
    return script;
  }

  /** A page that evaluates without end must not push out its own files. */
  #makeRoom(): void {
    const entries = [...this.#byContent];
    const evictable = entries.filter(([, { instances, url }]) => instances.length === 0 || !url);
    for (const [key] of [...evictable, ...entries].slice(0, REVERSE.scripts / 10))
      if (this.#byContent.delete(key)) this.dropped++;
  }

  #forget(gone: (instance: Instance) => boolean): void {
    for (const script of this.#byContent.values()) script.instances = script.instances.filter((each) => !gone(each));
  }
}
