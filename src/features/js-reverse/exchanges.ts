import { isUtf8 } from "node:buffer";
import { clip } from "../../primitives/text.ts";
import { matchesUrl } from "../../primitives/urls.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { Inspection } from "./inspection.ts";
import type { Body, Exchange, SocketFrame } from "./traffic.ts";

/** Recorded requests as a caller may see them. */

export interface Contents {
  requestHeaders: Record<string, string>;
  responseHeaders: Record<string, string>;
  requestBody: string | undefined;
  responseBody: Body | undefined;
}

const TEXT_FRAME = 1;

export function exchangesOf({ inspector, allows, redactor }: Inspection, query = ""): Exchange[] {
  return inspector.traffic.all.filter(
    ({ documentUrl, request }) => allows(documentUrl) && matchesUrl(query, redactor.text(request.url)),
  );
}

export function findExchange(inspection: Inspection, id: string): Exchange {
  const exchange = exchangesOf(inspection).find((each) => each.id === id);
  if (!exchange)
    throw new PillionError("NOT_FOUND", "This tab has no such request on record.", { reason: "request_id" });
  return exchange;
}

export function summaryOf({ redactor }: Inspection, exchange: Exchange, urlLength = 300): object {
  const { id, request, type, response, error, frames } = exchange;
  return {
    request_id: id,
    method: request.method,
    url: clip(redactor.text(request.url), urlLength),
    type,
    status: response?.status,
    error,
    frames: frames?.length,
  };
}

export async function contentsOf(
  { inspector: { traffic }, redactor }: Inspection,
  exchange: Exchange,
): Promise<Contents> {
  const { wire, hop, request, response } = exchange;
  const [sent, received] = await Promise.all([traffic.requestBody(exchange), traffic.responseBody(exchange)]);
  return {
    requestHeaders: redactor.headers(lowerCased({ ...request.headers, ...wire.sent[hop] })),
    responseHeaders: redactor.headers(lowerCased({ ...response?.headers, ...wire.received[hop] })),
    requestBody: sent && redactor.body(sent),
    responseBody: received && scrubbedBody(redactor, received),
  };
}

/** The browser encodes any body whose type it does not know as text, which must not carry it past the scrubber. */
function scrubbedBody(redactor: Inspection["redactor"], { text, base64 }: Body): Body {
  if (!base64) return { text: redactor.body(text), base64 };
  const bytes = Buffer.from(text, "base64");
  if (isUtf8(bytes) && !bytes.includes(0)) return { text: redactor.body(bytes.toString()), base64: false };
  const original = bytes.toString("latin1");
  const scrubbed = redactor.body(original);
  return { text: scrubbed === original ? text : Buffer.from(scrubbed, "latin1").toString("base64"), base64 };
}

export function framesOf({ redactor }: Inspection, { frames = [] }: Exchange): (SocketFrame & { base64?: true })[] {
  return frames.map((frame) => {
    const { text, base64 } = scrubbedBody(redactor, { text: frame.data, base64: frame.opcode !== TEXT_FRAME });
    return { ...frame, data: text, ...(base64 && { base64 }) };
  });
}

function lowerCased(headers: Record<string, string>): Record<string, string> {
  return Object.fromEntries(Object.entries(headers).map(([name, value]) => [name.toLowerCase(), value]));
}
