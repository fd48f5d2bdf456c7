import * as z from "zod";
import { STAGES } from "../../browser/page/navigation.ts";
import { networkObservation, receipts } from "../../core/gate/fields.ts";
import { defineTool, need } from "../../core/gate/operation.ts";
import { invalid } from "../../protocol/errors.ts";
import { addressOf } from "./address.ts";
import { navigate } from "./navigate.ts";

const FLAGS = ["context_id", "wait_until", "view", "idempotency_key", "network_observation"];

export const navigateTool = defineTool({
  name: "browser_navigate",
  description: "Go to url, or through history. Returns a new sync.",
  effect: "acts",
  servers: ["browser", "js-reverse"],
  fields: {
    action: z.enum(["goto", "back", "forward", "reload"]).optional(),
    url: z.string().optional(),
    context_id: receipts.context_id,
    wait_until: z.enum(STAGES).optional(),
    view: z.boolean().optional(),
    idempotency_key: receipts.idempotency_key,
    ...networkObservation,
  },
  verbs: [
    { name: "goto", summary: "Go to an address", fixed: { action: "goto" }, positional: ["<url>"], flags: FLAGS },
    { name: "back", summary: "Go back", fixed: { action: "back" }, flags: FLAGS },
    { name: "forward", summary: "Go forward", fixed: { action: "forward" }, flags: FLAGS },
    { name: "reload", summary: "Load the page again", fixed: { action: "reload" }, flags: FLAGS },
  ],
  run({ action = "goto", url, ...options }, call) {
    if (action !== "goto" && url !== undefined) throw invalid("url", `${action} does not take url.`);
    return navigate(
      call,
      action === "goto" ? { action, url: addressOf(need(url, "url", action)) } : { action },
      options,
    );
  },
});
