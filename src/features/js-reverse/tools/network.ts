import * as z from "zod";
import { defineTool, need, only } from "../../../core/gate/operation.ts";
import { clip } from "../../../primitives/text.ts";
import { invalid } from "../../../protocol/errors.ts";
import { REVERSE } from "../../../protocol/limits.ts";
import { listLimit } from "../../../tools/listing.ts";
import { requireNetwork } from "../../logs/network.ts";
import { saveExport } from "../evidence.ts";
import { contentsOf, exchangesOf, findExchange, framesOf, summaryOf } from "../exchanges.ts";
import { harOf } from "../har.ts";
import { type Inspection, inspect } from "../inspection.ts";
import { locateStack } from "../sources.ts";
import type { Exchange } from "../traffic.ts";
import { destination, dropped, maxChars, rest, text } from "./fields.ts";

const FIELDS = {
  list: ["query", "limit"],
  get: ["request_id", "max_chars"],
  initiator: ["request_id"],
  frames: ["request_id", "query", "limit", "max_chars"],
  export_har: ["query", "output", "overwrite"],
};
const FRAME_CHARS = 500;

async function detailsOf(inspection: Inspection, exchange: Exchange, max: number): Promise<object> {
  const { requestHeaders, responseHeaders, requestBody, responseBody } = await contentsOf(inspection, exchange);
  const longest = Math.max(requestBody?.length ?? 0, responseBody?.text.length ?? 0);
  if (!responseBody && exchange.response && !exchange.redirected && !exchange.frames)
    inspection.call.warnings.push("The browser has no body for this response: it is unread, too large or gone.");
  return {
    ...summaryOf(inspection, exchange, max),
    request_headers: requestHeaders,
    request_body: requestBody && clip(requestBody, max),
    response_headers: responseHeaders,
    response_body: responseBody && clip(responseBody.text, max),
    ...(responseBody?.base64 && { base64: true }),
    ...(longest > max && { truncated: `A body has ${longest} characters: raise max_chars, or use export_har.` }),
  };
}

export const networkTool = defineTool({
  name: "js_network",
  description:
    "The tab's latest requests; query filters addresses. By request_id: get (headers, bodies), initiator (the stack that sent it), frames (of a WebSocket).",
  effect: "manages",
  servers: ["js-reverse"],
  fields: {
    action: z.enum(["list", "get", "initiator", "frames", "export_har"]),
    request_id: text.optional(),
    query: text.optional(),
    limit: listLimit.optional(),
    max_chars: maxChars.optional(),
    ...destination,
  },
  verbs: [
    { name: "js-network", summary: "Show requests and what sent them", positional: ["<action>", "[request_id]"] },
  ],
  async run(args, call): Promise<object> {
    const { action, query, limit = REVERSE.listed } = args;
    only(args, action, FIELDS[action]);
    const inspection = await inspect(call);
    requireNetwork(inspection.page, "action");
    if (action === "list" || action === "export_har") {
      const all = exchangesOf(inspection, query);
      if (action === "export_har") return saveExport(call, args, "requests.har", () => harOf(inspection, all));
      const requests = all.slice(-limit).map((each) => summaryOf(inspection, each));
      return { requests, ...rest(all.length, limit), ...dropped(inspection.inspector.traffic.dropped) };
    }
    const exchange = findExchange(inspection, need(args.request_id, "request_id", action));
    if (action === "get") return detailsOf(inspection, exchange, args.max_chars ?? REVERSE.pieceChars);
    if (action === "initiator") {
      const { type, url, stack } = exchange.initiator;
      return { type, url: url && inspection.redactor.text(url), stack: await locateStack(inspection, stack) };
    }
    if (!exchange.frames) throw invalid("request_id", `${exchange.id} is not a WebSocket.`);
    const frames = framesOf(inspection, exchange).filter(({ data }) => data.includes(query ?? ""));
    return {
      frames: frames.slice(-limit).map(({ time, opcode: _opcode, data, ...frame }) => ({
        ...frame,
        at: new Date(time * 1_000).toISOString(),
        data: clip(data, args.max_chars ?? FRAME_CHARS),
      })),
      ...dropped(exchange.droppedFrames),
      ...rest(frames.length, limit),
    };
  },
});
