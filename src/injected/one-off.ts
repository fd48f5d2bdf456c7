import { finder } from "@medv/finder";
import { type ReadResult, refsIn } from "../protocol/reading.ts";
import type { OneOffRead, OneOffReply } from "../protocol/relay.ts";
import { answer } from "./answer.ts";
import { takeSuspects } from "./dom/closed-roots.ts";
import { allRoots, revealRoot } from "./dom/flat-tree.ts";
import { isTextField } from "./dom/roles.ts";
import { isSensitive } from "./dom/sensitive.ts";
import { content } from "./read/content.ts";
import { describeNodes } from "./read/nodes.ts";
import { read } from "./read/reader.ts";

/** The entry point for reading a tab that is not managed. It adds no listener, observer or node. */

/** Only a script that the extension injected has this. */
declare const chrome: { dom?: { openOrClosedShadowRoot(element: Element): ShadowRoot | null } } | undefined;

function withClosedRoots<Result extends ReadResult>(readOnce: () => Result): Result {
  const dom = typeof chrome === "undefined" ? undefined : chrome.dom;
  for (;;) {
    const result = readOnce();
    if (!dom) return result;
    const hosts = takeSuspects().filter((element) => element instanceof HTMLElement);
    const roots = hosts.flatMap((host) => dom.openOrClosedShadowRoot(host) ?? []);
    if (roots.length === 0) return { ...result, mayHaveClosedRoots: false };
    for (const root of roots) revealRoot(root);
  }
}

function resultOf(request: OneOffRead): unknown {
  if ("content" in request) return withClosedRoots(() => content(request.content));
  const reading = withClosedRoots(() => read(request.view));
  return { ...reading, nodes: request.nodes ? describeNodes(refsIn(reading.text), finder) : [] };
}

function pillionRead(request: OneOffRead): Promise<string> {
  Reflect.deleteProperty(globalThis, "pillionRead");
  return answer((): OneOffReply<unknown> => {
    const result = resultOf(request);
    const fields = allRoots().flatMap((root) => [...root.querySelectorAll("input,textarea")].filter(isTextField));
    const sensitive = fields.filter((field) => field.value && isSensitive(field)).map(({ value }) => value);
    return { url: location.href, sensitive, result };
  });
}

Object.assign(globalThis, { pillionRead });
