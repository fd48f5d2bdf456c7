import type { Protocol } from "devtools-protocol";
import type { CdpSession } from "../../browser/cdp.ts";
import { valueText } from "../../browser/page/console.ts";
import { clip } from "../../primitives/text.ts";
import { REVERSE } from "../../protocol/limits.ts";
import type { PausedFrame } from "./pauses.ts";
import { OWN_SOURCE } from "./scripts.ts";

type Remote = Protocol.Runtime.RemoteObject;

const EVALUATE_MS = 2_000;
const TEXT_LENGTH = 5_000;

export function evaluateInFrame(
  session: CdpSession,
  { engine }: PausedFrame,
  expression: string,
  readOnly: boolean,
): Promise<Protocol.Debugger.EvaluateOnCallFrameResponse> {
  return session.send("Debugger.evaluateOnCallFrame", {
    callFrameId: engine.callFrameId,
    expression: `${expression}\n//# sourceURL=${OWN_SOURCE}`,
    // The engine releases this group when the page resumes.
    objectGroup: "backtrace",
    throwOnSideEffect: readOnly,
    generatePreview: true,
    silent: true,
    timeout: EVALUATE_MS,
  });
}

export async function propertiesOf(
  session: CdpSession,
  { objectId = "" }: Remote,
): Promise<Protocol.Runtime.PropertyDescriptor[]> {
  const { result } = await session.send("Runtime.getProperties", {
    objectId,
    ownProperties: true,
    generatePreview: true,
  });
  return result.filter(({ enumerable }) => enumerable);
}

/** A bounded copy of a value, for which none of the page's code runs. Below `depth`, objects are previews. */
export async function expand(session: CdpSession, remote: Remote | undefined, depth = 2): Promise<unknown> {
  if (!remote) return "(a getter, or not set yet)";
  const { type, subtype, value, description = "" } = remote;
  if (type === "string") return clip(value, TEXT_LENGTH);
  if (value !== undefined) return value;
  if (type === "function") return clip(description, 100);
  // The engine would list every element of a long array.
  const isLong = Number(/\((\d+)\)$/.exec(description)?.[1]) > 1_000;
  if (type !== "object" || depth === 0 || isLong || (subtype && subtype !== "array"))
    return clip(valueText(remote), 500);
  const properties = await propertiesOf(session, remote);
  const entries = await Promise.all(
    properties
      .slice(0, REVERSE.variables)
      .map(async ({ name, value: its }): Promise<[string, unknown]> => [name, await expand(session, its, depth - 1)]),
  );
  if (properties.length > entries.length) entries.push(["…", `${properties.length - entries.length} more`]);
  return subtype === "array" ? entries.map(([, item]) => item) : Object.fromEntries(entries);
}
