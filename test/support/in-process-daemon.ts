import { onTestFinished, vi } from "vitest";
import { Channel } from "../../src/browser/cdp.ts";
import { Link } from "../../src/browser/links/link.ts";
import { Runtime } from "../../src/core/runtime.ts";
import { Sessions } from "../../src/core/sessions/sessions.ts";
import { dispatch } from "../../src/daemon/dispatcher.ts";
import { watchSessions } from "../../src/daemon/tools.ts";
import type { Deadline } from "../../src/primitives/deadline.ts";
import { PillionError } from "../../src/protocol/errors.ts";
import { BINDING, PROBE_KEY, WORLD } from "../../src/protocol/kernel.ts";
import { scratchHome } from "../store/scratch-home.ts";
import type { Fields, Json } from "./json.ts";

/** The real daemon in the test's own process, with a scripted page in place of a browser. A call takes a millisecond. */

export const BUTTON = { ref: 1, role: "button", name: "Pay" };
export const CLICK = { input: "click", point: { x: 1, y: 1 }, clicks: 1, button: "left" };

/** One tab with one document, whose kernel answers as `kernel` says. */
export class FakePage extends Channel {
  /** The types of the mouse events that were sent. */
  readonly input: string[] = [];
  /** A method that is not here answers with nothing. One that throws a `PillionError` refuses. */
  readonly kernel: Record<string, (argument: Json) => unknown> = {
    alerts: () => ({ text: "", startup: "started" }),
    readIfListenersKnown: () => ({ text: "[@e1 button Pay]", frames: [], limitations: [], moved: [], messages: 0 }),
    observe: () => [],
    arm: () => ({ state: "armed", gesture: CLICK, pageStamp: Date.now(), node: BUTTON }),
    confirm: ({ id }) => ({ report: { id, delivered: true, reachedPage: true }, changes: "" }),
    nextChange: () => new Promise((resolve) => setTimeout(resolve, 5)),
  };
  url = "https://shop.test/";
  #signals = 0;

  fire(method: string, params: object): void {
    this.emit("event", method, params, undefined);
  }

  /** What the kernel tells the daemon unasked. */
  signal(signal: object): void {
    this.fire("Runtime.bindingCalled", {
      name: BINDING,
      payload: JSON.stringify({ ...signal, serial: ++this.#signals }),
      executionContextId: 1,
    });
  }

  personClicks(): void {
    this.signal({ type: "intervention", count: 1, kind: "click", name: "button Pay", ongoing: null });
  }

  openDialog(message: string): void {
    this.fire("Page.javascriptDialogOpening", { type: "confirm", message });
  }

  async send(method: string, params: Json): Promise<unknown> {
    if (method === "Page.getFrameTree") return { frameTree: { frame: { id: "main", url: this.url } } };
    if (method === "Runtime.callFunctionOn") return this.#callKernel(params);
    if (method === "Page.addScriptToEvaluateOnNewDocument") {
      const context = { id: 1, uniqueId: "world", name: WORLD, auxData: { frameId: "main" } };
      this.fire("Runtime.executionContextCreated", { context });
      this.signal({ type: "ready", id: "kernel" });
    }
    if (method === "Page.handleJavaScriptDialog") {
      this.input.push(`dialog ${params.accept}`);
      this.fire("Page.javascriptDialogClosed", { result: params.accept });
    }
    if (method === "Input.dispatchMouseEvent") this.input.push(params.type);
    if (params?.key === PROBE_KEY) this.signal({ type: "clock", pageStamp: Date.now(), drift: 0 });
    return {};
  }

  async #callKernel({ functionDeclaration, arguments: [argument] }: Json): Promise<unknown> {
    const method = /\("(\w+)"/.exec(functionDeclaration)?.[1] ?? "";
    const outcome = await (async () => ({ value: (await this.kernel[method]?.(argument.value)) ?? null }))().catch(
      (error) => ({ error: PillionError.from(error).serialize() }),
    );
    const value = JSON.stringify({ issued: 1, title: "Shop", ...outcome });
    return { result: { value, deepSerializedValue: { value: [{ value }] } } };
  }
}

/** Only what starting a session and attaching its tab need. */
function fakeLink(page: FakePage): Link {
  return Object.assign(Reflect.construct(Link, []), {
    mode: "extension",
    name: "fake",
    headless: false,
    connected: true,
    openTab: async () => "1",
    attach: async () => page,
    listTabs: async () => [
      { id: "1", title: "Shop", url: page.url },
      { id: "own", title: "Mail", url: "https://mail.test/" },
    ],
    keyToStayBehind: () => undefined,
    permit() {},
    showSessions() {},
  });
}

/** A started session that has synced. `call` adds nothing to the fields that it is given. */
export async function fakeSession(startFields: Fields = {}, clientId = "test") {
  const runtime = new Runtime(scratchHome(), []);
  const sessions = new Sessions(runtime, { sessions: [], bars: {}, browsers: [] });
  const page = new FakePage();
  vi.spyOn(runtime.browsers, "open").mockResolvedValue(fakeLink(page));
  watchSessions(sessions);
  onTestFinished(async () => {
    await sessions.saver.close();
    await runtime.close();
  });

  const client = { id: clientId, cwd: runtime.home.root, progress() {} };
  const call = (tool: string, args: Fields, onStart: (deadline: Deadline) => void = () => {}): Promise<Json> =>
    dispatch(sessions, { tool, args, client, onStart, forShell: false, remainingMs: Number.POSITIVE_INFINITY });
  const callAs = (id: string, tool: string, args: Fields): Promise<Json> =>
    dispatch(sessions, { tool, args, client: { ...client, id }, onStart() {}, forShell: false, remainingMs: 30_000 });
  await call("browser_session", { action: "start", mode: "extension", ...startFields });
  const { context_id, observation_id } = (await call("browser_session", { action: "sync" })).data;
  const session = sessions.all[0]!;
  const tab = session.tabs.get("1")!;
  tab.blank = false;
  const click = (fields?: Fields) =>
    call("browser_interact", { action: "click", target: "@e1", context_id, ...fields });
  return { runtime, sessions, session, tab, page, call, callAs, click, context_id, observation_id };
}

export type FakeSession = Awaited<ReturnType<typeof fakeSession>>;
