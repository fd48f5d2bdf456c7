import limitSource from "built:console-limit";
import type { Protocol } from "devtools-protocol";
import QuickLRU from "quick-lru";
import { ignore } from "../../primitives/trace.ts";
import { CONSOLE_LIMIT, LEFT_OUT_NOTICE } from "../../protocol/console-limit.ts";
import { isCredentialName } from "../../scrubber/credential-names.ts";
import { REDACTED } from "../../scrubber/placeholder.ts";
import type { CdpSession } from "../cdp.ts";
import { BRIDGE, type Page } from "./page.ts";

export interface PageMessage {
  kind: "console" | "error" | "bridge";
  /** The console method that was called. */
  level?: string;
  text: string;
  source?: { url?: string; lineNumber: number } | undefined;
  /** Set where the browser repeats the message to each new attachment. */
  timestamp?: number;
}

type Remote = Protocol.Runtime.RemoteObject;

/** The browser cuts a long string in a preview in the middle, which would leave both ends of a secret. */
function propertyText({ name, type, value = "" }: Protocol.Runtime.PropertyPreview): string {
  if (isCredentialName(name)) return REDACTED;
  if (type !== "string") return value || type;
  return JSON.stringify(value.length >= 100 ? value.replace(/\S*…\S*/, "…") : value);
}

/** A logged value from the preview that came with it, so that the page is asked nothing. */
export function valueText({ type, subtype, value, description, preview }: Remote): string {
  if (!preview || (subtype && subtype !== "array")) return description ?? (type === "undefined" ? type : String(value));
  const isArray = subtype === "array";
  const parts = preview.properties.map((each) => (isArray ? "" : `${each.name}: `) + propertyText(each));
  const inner = [...parts, ...(preview.overflow ? ["…"] : [])].join(", ");
  return isArray ? `[${inner}]` : `{${inner}}`;
}

/** A console call's arguments as the console prints them, format specifiers filled in. */
function consoleText(args: Remote[]): string {
  const [first = "", ...rest] = args.map(valueText);
  const filled = first.replace(/%([sdifoOc])/g, (specifier, letter: string) => {
    const value = rest.shift();
    return value === undefined ? specifier : letter === "c" ? "" : value;
  });
  return [filled, ...rest].join(" ");
}

/** Has a document or worker that floods its console leave most messages out, for as long as it goes on. */
function limitFloods(session: CdpSession): void {
  const periods = new QuickLRU<number, { began: number; messages: number }>({ maxSize: 50 });
  session.on("Runtime.consoleAPICalled", ({ executionContextId: contextId, timestamp, args: [first] }) => {
    let period = periods.get(contextId);
    if (!period || timestamp - period.began > CONSOLE_LIMIT.periodMs) {
      period = { began: timestamp, messages: 0 };
      periods.set(contextId, period);
    }
    const goesOn = typeof first?.value === "string" && first.value.startsWith(LEFT_OUT_NOTICE);
    if (++period.messages === CONSOLE_LIMIT.flood || goesOn)
      session.send("Runtime.evaluate", { expression: limitSource, contextId, silent: true }).catch(ignore);
  });
}

/** Reports what the page, its frames and its workers log, throw and post to the bridge. */
export function onPageMessage({ targets }: Page, listener: (message: PageMessage) => void): Promise<unknown> {
  return targets.each((session) => {
    limitFloods(session);
    session.on("Runtime.consoleAPICalled", ({ type, args, stackTrace, timestamp }) =>
      listener({ kind: "console", level: type, text: consoleText(args), source: stackTrace?.callFrames[0], timestamp }),
    );
    session.on("Runtime.exceptionThrown", ({ exceptionDetails: details, timestamp }) => {
      const text = details.exception ? valueText(details.exception) : details.text;
      listener({ kind: "error", text, source: details, timestamp });
    });
    session.on("Runtime.bindingCalled", ({ name, payload }) => {
      if (name === BRIDGE) listener({ kind: "bridge", text: payload });
    });
    return session.kind === "worker" ? session.send("Runtime.enable") : undefined;
  });
}
