import { readdirSync } from "node:fs";
import { build } from "esbuild";
import { afterAll, beforeAll } from "vitest";
import { inRepo } from "../../scripts/setup/paths.mjs";
import { sendGesture } from "../../src/browser/page/input.ts";
import { PillionError } from "../../src/protocol/errors.ts";
import {
  type AnyIntent,
  type ArmRequest,
  type ArmResult,
  BINDING,
  type Gesture,
  type KernelApi,
  type KernelMethod,
  type KernelSignal,
  type NodeTarget,
  PROBE_KEY,
  type ReplyFate,
  WORLD,
} from "../../src/protocol/kernel.ts";
import type { ReadRequest } from "../../src/protocol/reading.ts";
import { parseWords } from "../../src/protocol/words.ts";
import type { Cdp } from "./cdp.ts";
import { Chromium } from "./chromium.ts";
import type { Json } from "./json.ts";
import { Site } from "./site.ts";
import { Teardown } from "./teardown.ts";
import { until } from "./until.ts";
import { nodeIn } from "./view.ts";

/** A CSS selector, words, or a ref such as `@e3`. */
type Target = string;
type ArmOptions = Partial<ArmRequest<AnyIntent>>;
type Armed = Extract<ArmResult, { state: "armed" }>;

export const CLICK = { kind: "click", clicks: 1, button: "left" } as const;
/** After these the daemon replies to the agent. */
const ENDING_METHODS = new Set<KernelMethod>(["read", "observe", "confirm", "changes", "scroll", "scrollAndCollect"]);
const ENTRY_POINTS = /^(?:main|one-off|finder)\.ts$/;

/** The kernel's entry point, together with everything that its files export. */
async function bundleKernel(): Promise<string> {
  const resolveDir = inRepo("src/injected");
  const files = readdirSync(resolveDir, { recursive: true, encoding: "utf8" })
    .filter((path) => /(?<!\.test)\.ts$/.test(path) && !ENTRY_POINTS.test(path))
    .map((path) => `export * from ${JSON.stringify(`./${path.replaceAll("\\", "/")}`)};`);
  const { outputFiles } = await build({
    stdin: { contents: `import "./main.ts";${files.join("")}`, resolveDir },
    bundle: true,
    write: false,
    minifyWhitespace: true,
    globalName: "exported",
    loader: { ".css": "text" },
  });
  return `var signals = [], boot = { disposeEventName: "dispose-kernel", bridgeName: "bridge", portName: "port", hasWindow: false };
    var ${BINDING} = (json) => signals.push(JSON.parse(json));
    ${outputFiles[0]!.text}`;
}

async function bundleBridge(): Promise<string> {
  const entryPoints = [inRepo("src/main-world/bridge/main.ts")];
  const { outputFiles } = await build({ entryPoints, bundle: true, write: false, define: { bridgeName: '"bridge"' } });
  return outputFiles[0]!.text;
}

export function nodeTarget(target: Target): NodeTarget {
  const words = parseWords(target);
  if (words) return { words };
  return target.startsWith("@e") ? { ref: Number(target.slice(2)) } : { selector: target };
}

/** One headless page with the kernel in it, and no daemon. The test plays the daemon's part over raw CDP. */
export class KernelPage {
  cdp!: Cdp;
  site!: Site;
  #contextId = 0;
  #actionId = 0;
  #lastReply: ReplyFate | undefined;
  #inOneCall = false;
  #clockOffset: number | undefined;

  get lastActionId(): number {
    return this.#actionId;
  }

  async start(teardown: Teardown): Promise<void> {
    const [source, browser] = await Promise.all([bundleKernel(), Chromium.start().then((it) => teardown.own(it))]);
    this.site = teardown.own(await Site.start());
    this.cdp = await browser.cdp.attach((await until(async () => (await browser.tabs())[0])).targetId);
    await this.cdp.send("Page.enable", {});
    await this.cdp.send("Emulation.setFocusEmulationEnabled", { enabled: true });
    await this.cdp.send("Page.addScriptToEvaluateOnNewDocument", { source, worldName: WORLD });
    await this.cdp.send("Page.addScriptToEvaluateOnNewDocument", { source: await bundleBridge() });
  }

  /** Loads a new document, which has a new kernel. Its scripts can push to `log` what they receive. */
  async open(html: string): Promise<void> {
    const loaded = this.cdp.next("Page.loadEventFired");
    const url = this.site.page(`<script>const log = []</script>${html}`);
    const { frameId } = await this.cdp.send("Page.navigate", { url });
    await loaded;
    this.#contextId = (
      await this.cdp.send("Page.createIsolatedWorld", { frameId, worldName: WORLD })
    ).executionContextId;
    this.#clockOffset = undefined;
  }

  /** Runs statements as the page's own script. */
  async change(code: string): Promise<void> {
    await this.cdp.evaluate(`{${code}\n}; undefined`);
  }

  log(): Promise<Json[]> {
    return this.cdp.evaluate("log");
  }

  /**
   * Evaluates an expression in the kernel's world, with the kernel's parts, the exports of its files and `$` in scope.
   * For example: `nameOf(dom, $("button"), "button")`.
   */
  inKernel(expression: string): Promise<Json> {
    return this.#evaluate(
      `with ({ ...exported, ...pillion.kernel, $: (selector) => document.querySelector(selector) }) (${expression})`,
    );
  }

  /** What the kernel has told the daemon unasked. */
  signals(): Promise<KernelSignal[]> {
    return this.#evaluate("signals");
  }

  /** Calls a method as the daemon does. A refusal is thrown. */
  async call<Method extends KernelMethod>(
    method: Method,
    ...[argument]: Parameters<KernelApi[Method]>
  ): Promise<Awaited<ReturnType<KernelApi[Method]>>> {
    const values = [method, argument, undefined, this.#lastReply].map((value) => JSON.stringify(value) ?? "undefined");
    const reply = JSON.parse(await this.#evaluate(`pillion.call(${values.join()})`));
    const endsCall = !this.#inOneCall && (reply.error || ENDING_METHODS.has(method));
    this.#lastReply = endsCall ? "delivered" : undefined;
    if (reply.error) throw PillionError.deserialize(reply.error);
    return reply.value;
  }

  /** Runs several actions and reads as the steps of one call, whose reply then reaches the agent or is lost. */
  async inOneCall<Result>(steps: () => Promise<Result>, fate: ReplyFate = "delivered"): Promise<Result> {
    this.#inOneCall = true;
    try {
      return await steps();
    } finally {
      this.#inOneCall = false;
      this.#lastReply = fate;
    }
  }

  /** The error of a call that must be refused. */
  async refusal(call: Promise<unknown>): Promise<PillionError> {
    const outcome = await call.catch((error: unknown) => error);
    if (outcome instanceof PillionError) return outcome;
    throw new Error(
      `Expected a refusal, but got ${outcome instanceof Error ? outcome.stack : JSON.stringify(outcome)}`,
    );
  }

  /** A view, which then counts as shown. */
  async view(request: Partial<ReadRequest> = {}): Promise<string> {
    return (await this.call("read", { from: "viewport", maxChars: 12_000, refDigits: 4, ...request })).text;
  }

  /** A view and a snapshot for the whole-page check, as a sync takes them. */
  sync(): Promise<string> {
    return this.view({ observe: true });
  }

  /** Takes a view, and gives the ref of the one node with this role and name. */
  async ref(role: string, name?: string): Promise<string> {
    return nodeIn(await this.view(), role, name).ref;
  }

  /** The first half of an action. Change the page between this and `send` to test the guard. */
  async arm(target: Target | undefined, intent: AnyIntent = CLICK, options: ArmOptions = {}): Promise<ArmResult> {
    this.#clockOffset ??= await this.#measureClockOffset();
    const node = target === undefined ? undefined : nodeTarget(target);
    const id = ++this.#actionId;
    return this.call("arm", { id, intent, target: node, asSeen: true, conditions: [], interventions: 0, ...options });
  }

  /** The second half: sends the armed gesture as real input, and gives the guard's report with the rest of the result. */
  async send(armed: ArmResult) {
    if (armed.state !== "armed") throw PillionError.deserialize(armed.error);
    await this.dispatch(armed);
    const { report, ...rest } = await this.call("confirm", { id: this.#actionId, changesChars: 1_500 });
    // Where the page has put work off, the changes come once that is done.
    const late = report.delivered && !rest.error && rest.changes === undefined;
    return { ...report, ...rest, ...(late && { changes: await this.call("changes", { maxChars: 1_500, late }) }) };
  }

  /** Sends the armed gesture and nothing else. */
  async dispatch({ gesture, pageStamp }: Armed): Promise<void> {
    if (gesture.input === "assign") await this.call("assign", this.#actionId);
    else await this.#input(gesture, pageStamp - (this.#clockOffset ?? 0));
  }

  /** A whole action, which waits for its target to be ready. */
  async act(target: Target | undefined, intent: AnyIntent = CLICK, options: ArmOptions = {}) {
    let armed = await this.arm(target, intent, options);
    if (armed.state === "waiting")
      await until(async () => {
        armed = await this.arm(target, intent, options);
        return armed.state === "armed";
      });
    return this.send(armed);
  }

  /** Real input whose timestamp is no action's, so that the kernel takes it for the person's. */
  asPerson(gesture: Gesture): Promise<void> {
    return this.#input(gesture, Date.now() + 1_000);
  }

  async #input(gesture: Gesture, stampMs: number): Promise<void> {
    if (gesture.input !== "assign" && gesture.input !== "none") await sendGesture(this.cdp as never, gesture, stampMs);
  }

  async #measureClockOffset(): Promise<number> {
    const stampMs = Date.now();
    await this.cdp.send("Input.dispatchKeyEvent", { type: "keyUp", key: PROBE_KEY, timestamp: stampMs / 1_000 });
    const { pageStamp } = await until(async () => (await this.signals()).find((signal) => signal.type === "clock"));
    return pageStamp - stampMs;
  }

  async #evaluate(expression: string): Promise<Json> {
    const options = { contextId: this.#contextId, awaitPromise: true, returnByValue: true };
    const { result, exceptionDetails } = await this.cdp.send("Runtime.evaluate", { expression, ...options });
    if (exceptionDetails) throw new Error(result.description ?? exceptionDetails.text);
    return result.value;
  }
}

/** One page for all the tests of a file. Each test begins with `page.open(html)`. */
export function useKernel(): KernelPage {
  const page = new KernelPage();
  const teardown = new Teardown();
  beforeAll(() => page.start(teardown));
  afterAll(() => teardown.close());
  return page;
}
