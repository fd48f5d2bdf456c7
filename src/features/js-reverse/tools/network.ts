import { OUTPUT_FIELDS } from "../../../core/gate/fields.ts";
import { defineOperation, defineTool } from "../../../core/gate/operation.ts";
import type { TabContext } from "../../../core/gate/tab-context.ts";
import { clip } from "../../../primitives/text.ts";
import { invalid } from "../../../protocol/errors.ts";
import { REVERSE } from "../../../protocol/limits.ts";
import { requireNetwork } from "../../logs/index.ts";
import { saveExport } from "../evidence.ts";
import { contentsOf, exchangesOf, findExchange, framesOf, summaryOf } from "../exchanges.ts";
import { harOf } from "../har.ts";
import { type Inspection, inspect } from "../inspection.ts";
import { locateStack } from "../sources.ts";
import type { Exchange } from "../traffic.ts";
import { bodyChars, dropped, limit, MANAGES, READS, requestId, rest, TOOL, text } from "./fields.ts";

const FRAME_CHARS = 500;

async function detailsOf(inspection: Inspection, exchange: Exchange, max: number): Promise<object> {
  const { requestHeaders, responseHeaders, requestBody, responseBody } = await contentsOf(inspection, exchange);
  const longest = Math.max(requestBody?.length ?? 0, responseBody?.text.length ?? 0);
  if (!responseBody && exchange.response && !exchange.redirected && !exchange.frames)
    inspection.context.response.warn("The browser has no body for this response: it is unread, too large or gone.");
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

async function inspectNetwork(context: TabContext): Promise<Inspection> {
  requireNetwork(context.page, "action");
  return inspect(context);
}

const addressQuery = text.optional().describe("only requests whose address holds this");

export const networkTool = defineTool({
  name: "js_network",
  description:
    "The tab's latest requests; query filters addresses. By request_id: get (headers, bodies), initiator (the stack that sent it), frames (of a WebSocket).",
  ...TOOL,
  shell: { name: "js-network", summary: "Show requests and what sent them", positional: ["<action>", "[request_id]"] },
  operations: [
    defineOperation({
      action: "list",
      summary: "List the latest requests",
      fields: { query: addressQuery, limit },
      ...READS,
      async run({ query, limit }, context) {
        const inspection = await inspectNetwork(context);
        const all = exchangesOf(inspection, query);
        const requests = all.slice(-limit).map((each) => summaryOf(inspection, each));
        return { requests, ...rest(context, all.length, limit), ...dropped(inspection.inspector.traffic.dropped) };
      },
    }),
    defineOperation({
      action: "get",
      summary: "Show a request's headers and bodies",
      fields: { request_id: requestId, max_chars: bodyChars.default(REVERSE.pieceChars) },
      ...READS,
      async run({ request_id, max_chars }, context) {
        const inspection = await inspectNetwork(context);
        return detailsOf(inspection, findExchange(inspection, request_id), max_chars);
      },
    }),
    defineOperation({
      action: "initiator",
      summary: "Show the stack that sent a request",
      fields: { request_id: requestId },
      ...READS,
      async run({ request_id }, context) {
        const inspection = await inspectNetwork(context);
        const { type, url, stack } = findExchange(inspection, request_id).initiator;
        return { type, url: url && inspection.redactor.text(url), stack: await locateStack(inspection, stack) };
      },
    }),
    defineOperation({
      action: "frames",
      summary: "Show a WebSocket's latest frames",
      fields: {
        request_id: requestId,
        query: text.optional().describe("only frames that hold this"),
        limit,
        max_chars: bodyChars.default(FRAME_CHARS),
      },
      ...READS,
      async run({ request_id, query = "", limit, max_chars }, context) {
        const inspection = await inspectNetwork(context);
        const exchange = findExchange(inspection, request_id);
        if (!exchange.frames) throw invalid("request_id", `${exchange.id} is not a WebSocket.`);
        const frames = framesOf(inspection, exchange).filter(({ data }) => data.includes(query));
        return {
          frames: frames.slice(-limit).map(({ time, opcode: _opcode, data, ...frame }) => ({
            ...frame,
            at: new Date(time * 1_000).toISOString(),
            data: clip(data, max_chars),
          })),
          ...dropped(exchange.droppedFrames),
          ...rest(context, frames.length, limit),
        };
      },
    }),
    defineOperation({
      action: "export_har",
      summary: "Save the requests as a HAR file",
      fields: { query: addressQuery, ...OUTPUT_FIELDS },
      ...MANAGES,
      async run(args, context) {
        const inspection = await inspectNetwork(context);
        return saveExport(context, args, "requests.har", () => harOf(inspection, exchangesOf(inspection, args.query)));
      },
    }),
  ],
});
