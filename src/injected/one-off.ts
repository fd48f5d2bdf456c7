import { finder } from "@medv/finder";
import { type ReadResult, refsIn } from "../protocol/reading.ts";
import type { OneOffRead, OneOffReply } from "../protocol/relay.ts";
import { Dom } from "./dom/dom.ts";
import { allRoots } from "./dom/flat-tree.ts";
import { isTextField } from "./dom/roles.ts";
import { replyAsJson } from "./runtime/messages.ts";
import { scanRows } from "./tables/find.ts";
import { readContent } from "./views/content.ts";
import { describeNodes } from "./views/nodes.ts";
import { ViewReader } from "./views/reader.ts";
import { enableWords } from "./words/find.ts";

/** The entry point for reading a tab that is not managed. It builds only the kernel's readers, and adds no listener, observer or node. */

/** Only a script that the extension injected has this. */
declare const chrome: { dom?: { openOrClosedShadowRoot(element: Element): ShadowRoot | null } } | undefined;

function withClosedRoots<Result extends ReadResult>({ closedRoots }: Dom, readOnce: () => Result): Result {
  const api = typeof chrome === "undefined" ? undefined : chrome.dom;
  for (;;) {
    const result = readOnce();
    if (!api) return result;
    const hosts = closedRoots.takeCandidates().filter((element) => element instanceof HTMLElement);
    const roots = hosts.flatMap((host) => api.openOrClosedShadowRoot(host) ?? []);
    if (roots.length === 0) return { ...result, mayHaveClosedRoots: false };
    for (const root of roots) closedRoots.reveal(root);
  }
}

function resultOf(dom: Dom, request: OneOffRead): unknown {
  if ("rows" in request) return scanRows(dom, request.rows);
  if ("content" in request) return withClosedRoots(dom, () => readContent(dom, request.content));
  const reader = new ViewReader(dom);
  const view = withClosedRoots(dom, () => reader.read(request.view));
  return { ...view, moved: [], messages: 0, nodes: request.nodes ? describeNodes(dom, refsIn(view.text), finder) : [] };
}

function pillionRead(request: OneOffRead): Promise<string> {
  Reflect.deleteProperty(globalThis, "pillionRead");
  const lifetime = new AbortController();
  const dom = new Dom(lifetime.signal);
  enableWords(dom);
  return replyAsJson(dom.refs, (): OneOffReply<unknown> => {
    const result = resultOf(dom, request);
    const fields = allRoots().flatMap((root) => [...root.querySelectorAll("input,textarea")].filter(isTextField));
    const sensitive = fields.filter((field) => field.value && dom.sensitive.has(field)).map(({ value }) => value);
    return { url: location.href, sensitive, result };
  }).finally(() => lifetime.abort());
}

Object.assign(globalThis, { pillionRead });
