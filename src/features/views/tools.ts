import * as z from "zod";
import { label, target } from "../../core/gate/fields.ts";
import { defineTool } from "../../core/gate/operation.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import type { Deadline } from "../../primitives/deadline.ts";
import { DEFAULTS, LIMITS, SNAPSHOTS } from "../../protocol/limits.ts";
import { type ActionableNode, nodesOf } from "./nodes.ts";
import { keepSnapshot } from "./snapshots.ts";
import { readUnmanagedView } from "./unmanaged.ts";
import { acrossDocuments, readView, type ViewOptions } from "./view.ts";

export const maxChars = z.int().min(100).max(LIMITS.viewChars).optional();

/** A node takes about this many times the room of its mark. */
const NODE_TO_MARK = 10;

const MARKER_POLICY = {
  refs: "A ref lasts as long as its node; under strict, only until the next sync. No number is used twice in a session.",
  markers: "With the marker policy on, nodes with refs carry data-pillion-node-id until navigation or release.",
  snapshot_ttl_ms: SNAPSHOTS.ms,
  snapshots_per_tab: SNAPSHOTS.perOwner,
  snapshots_total: SNAPSHOTS.total,
};

export interface Extraction {
  snapshot_id: string;
  view?: string;
  schema?: "pillion.actionable-snapshot.v1";
  nodes?: ActionableNode[];
  cursor?: string;
  limitations?: string[];
  marker_policy?: typeof MARKER_POLICY;
}

async function readManaged(tab: ManagedTab, options: ViewOptions, withNodes: boolean, deadline: Deadline) {
  const page = await tab.usable(deadline);
  return acrossDocuments(deadline, async () => {
    const view = await readView(tab, page, options, deadline);
    const nodes = withNodes ? await nodesOf(tab, page, view.text, deadline) : [];
    return { ...view, nodes, id: keepSnapshot(tab, view, options) };
  });
}

export const extractTool = defineTool({
  name: "browser_extract",
  description:
    "The visible page with [@ref role name] controls, from the viewport on. cursor continues, target reads a subtree, query finds text anywhere.",
  effect: "reads",
  servers: ["browser"],
  fields: {
    scope: z.enum(["viewport", "page"]).optional(),
    max_chars: maxChars,
    format: z.enum(["view", "nodes"]).optional(),
    cursor: z.string().optional(),
    target: target.optional(),
    query: label.optional(),
    interactive_only: z.boolean().optional(),
  },
  verbs: [{ name: "extract", summary: "Show the page with its refs", positional: ["[target]"] }],
  async run(
    { max_chars: chars = DEFAULTS.viewChars, interactive_only, format, scope, cursor: resume, target, query },
    call,
  ): Promise<Extraction> {
    const asNodes = format === "nodes";
    const options = {
      scope,
      target,
      query,
      cursor: resume,
      maxChars: asNodes ? Math.max(100, Math.floor(chars / NODE_TO_MARK)) : chars,
      interactiveOnly: asNodes || interactive_only,
    };
    const found = await call.taskOrOrdinaryTab();
    const { id, text, nodes, cursor, limitations } =
      "control" in found
        ? await readManaged(found, options, asNodes, call.deadline)
        : {
            ...(await readUnmanagedView(call, found, options, asNodes)),
            id: call.runtime.ids.next("n"),
            cursor: undefined,
          };
    if (query && !text && !cursor) limitations.push("Nothing that is on show matches the query.");
    return {
      snapshot_id: id,
      ...(asNodes ? { schema: "pillion.actionable-snapshot.v1", nodes } : { view: text }),
      ...(cursor && { cursor }),
      ...(limitations.length > 0 && { limitations }),
      ...(call.full && { marker_policy: MARKER_POLICY }),
    };
  },
});
