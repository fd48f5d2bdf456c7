import type { Entry, Har, Header } from "har-format";
import { identity } from "../../protocol/version.ts";
import { contentsOf, framesOf } from "./exchanges.ts";
import type { Inspection } from "./inspection.ts";
import type { Exchange } from "./traffic.ts";

const UNKNOWN = -1;

function pairs(entries: Iterable<[string, string]>): Header[] {
  return [...entries].map(([name, value]) => ({ name, value }));
}

/** Browsers leave characters in an address, and the scrubber puts some there, that a strict URI cannot have. */
function strictUri(url: string): string {
  return url.replace(
    /(?<=^\w+:\/\/[^/]*\/.*)[[\]]|%(?![\da-f]{2})|[^\w.~:/?#[\]@!$&'()*+,;=%-]/giu,
    encodeURIComponent,
  );
}

async function entryOf(inspection: Inspection, exchange: Exchange): Promise<Entry> {
  const { request, response, began, ended, answered = ended ?? began } = exchange;
  const { requestHeaders, responseHeaders, requestBody, responseBody } = await contentsOf(inspection, exchange);
  const url = strictUri(inspection.redactor.text(request.url));
  const ms = (seconds: number): number => Math.max(0, Math.round(seconds * 1_000));
  const timings = { send: 0, wait: ms(answered - began), receive: ms((ended ?? answered) - answered) };
  const common = { httpVersion: response?.protocol ?? "", cookies: [], headersSize: UNKNOWN, bodySize: UNKNOWN };
  return {
    startedDateTime: new Date(exchange.wallTime * 1_000).toISOString(),
    time: timings.wait + timings.receive,
    request: {
      ...common,
      method: request.method,
      url,
      headers: pairs(Object.entries(requestHeaders)),
      queryString: pairs(new URLSearchParams(/\?([^#]*)/.exec(url)?.[1])),
      ...(requestBody && { postData: { mimeType: requestHeaders["content-type"] ?? "", text: requestBody } }),
    },
    response: {
      ...common,
      status: response?.status ?? 0,
      statusText: response?.statusText ?? "",
      headers: pairs(Object.entries(responseHeaders)),
      redirectURL: responseHeaders.location ?? "",
      content: {
        size: responseBody ? Buffer.byteLength(responseBody.text, responseBody.base64 ? "base64" : "utf8") : 0,
        mimeType: response?.mimeType ?? "",
        text: responseBody?.text,
        ...(responseBody?.base64 && { encoding: "base64" }),
      },
    },
    cache: {},
    timings,
    comment: [exchange.id, exchange.error].filter(Boolean).join(" "),
    ...(exchange.frames && {
      _resourceType: "websocket",
      _webSocketMessages: framesOf(inspection, exchange).map(({ direction, time, base64, data }) => ({
        type: direction === "sent" ? "send" : "receive",
        time,
        opcode: base64 ? 2 : 1,
        data,
      })),
    }),
  };
}

/** HAR 1.2, with WebSocket frames in the form that Chrome's own tools import. */
export async function harOf(inspection: Inspection, exchanges: Exchange[]): Promise<string> {
  const entries = await Promise.all(exchanges.map((exchange) => entryOf(inspection, exchange)));
  const har: Har = { log: { version: "1.2", creator: { name: "Pillion", version: identity([]).version }, entries } };
  return JSON.stringify(har, null, 1);
}
