import * as z from "zod";
import { label, maxChars, pdfPage, target } from "../../core/gate/fields.ts";
import { defineOperation, defineTool, type Operation } from "../../core/gate/operation.ts";
import type { TabContext } from "../../core/gate/tab-context.ts";
import { parseUrl } from "../../primitives/urls.ts";
import { DEFAULTS, SNAPSHOTS } from "../../protocol/limits.ts";
import { type ActionableNode, nodesOf } from "./nodes.ts";
import { scan } from "./scan.ts";
import { diff, keepSnapshot } from "./snapshots.ts";
import { readUnmanagedView } from "./unmanaged.ts";
import { acrossDocuments, readView, type ViewOptions } from "./view.ts";

/** A node as an object takes about this many times the characters that it takes in a view. */
const NODE_SIZE_FACTOR = 10;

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

function readManaged(context: TabContext, options: ViewOptions, withNodes: boolean, mayFold: boolean) {
  const { seen } = context.tab;
  const isOfPage = !(withNodes || options.target || options.query || options.cursor);
  return acrossDocuments(context.deadline, async () => {
    const main = await context.mainDocument();
    const lastPage = mayFold && isOfPage && !seen.isLastPage(main) ? seen.lastPageLike(main) : undefined;
    const view = await readView(context, { ...options, lastPage });
    if (isOfPage && view.text.length <= DEFAULTS.viewChars)
      context.response.onDelivered(seen.showPage(view.main, [...view.text.split("\n"), ...view.folded]));
    const nodes = withNodes ? await nodesOf(context, view.text, options.query ? undefined : options.target) : [];
    return { ...view, nodes, id: keepSnapshot(context.tab, view, options) };
  });
}

const chars = maxChars.default(DEFAULTS.viewChars);
const cursor = z.string().optional().describe("go on from an earlier reply");
const subtree = target.optional().describe("read only this node: a ref, words or CSS");

/** As a step, a look at the controls of a new page is folded like the view that follows a navigation. */
const extractOperation = (isStep: boolean) =>
  defineOperation({
    summary: "Show the page with its refs",
    fields: {
      scope: z.enum(["viewport", "page"]).optional().describe("where to start"),
      max_chars: chars,
      format: z.enum(["view", "nodes"]).optional().describe("compact text, or an object for each node"),
      cursor,
      target: subtree,
      query: label.optional().describe("find nodes and text anywhere in the page"),
      interactive_only: z.boolean().optional().describe("only controls and headings"),
      links: z.boolean().optional().describe("add link addresses"),
    },
    access: "read_any_tab",
    effect: "reads",
    shell: { name: "extract", positional: ["[target]"], examples: ['--query "order 1042"'] },
    async run(
      { max_chars, interactive_only, format, scope, cursor: resume, target, query, links },
      context,
    ): Promise<Extraction> {
      const asNodes = format === "nodes";
      const options = {
        scope,
        target,
        query,
        links,
        cursor: resume,
        maxChars: asNodes ? Math.max(100, Math.floor(max_chars / NODE_SIZE_FACTOR)) : max_chars,
        interactiveOnly: asNodes || interactive_only,
      };
      const { id, text, nodes, cursor, limitations } =
        "unmanaged" in context
          ? {
              ...(await readUnmanagedView(context, options, asNodes)),
              id: context.runtime.ids.next("n"),
              cursor: undefined,
            }
          : await readManaged(context, options, asNodes, isStep && interactive_only === true);
      if (query && !text && !cursor) limitations.push("Nothing that is visible matches the query.");
      return {
        snapshot_id: id,
        ...(asNodes ? { schema: "pillion.actionable-snapshot.v1", nodes } : { view: text }),
        ...(cursor && { cursor }),
        ...(limitations.length > 0 && { limitations }),
        ...(context.response.full && { marker_policy: MARKER_POLICY }),
      };
    },
  });

export const extractTool = defineTool({
  name: "browser_extract",
  description:
    "The visible page with [@ref role name] controls, from the viewport on. cursor continues, target reads a subtree, query finds text anywhere.",
  servers: ["browser"],
  helpGroup: "Reading",
  operations: [extractOperation(false)],
});

export const readStepTool = { ...extractTool, operations: [extractOperation(true)] };

export const diffTool = defineTool({
  name: "browser_diff",
  description:
    "What changed between snapshot_ids from (default: the last) and to (default: now), with passing messages.",
  servers: ["browser"],
  helpGroup: "Reading",
  operations: [
    defineOperation({
      summary: "Show what has changed since a snapshot",
      fields: {
        from: z.string().optional().describe("a snapshot_id; by default, the last"),
        to: z.string().optional().describe("a snapshot_id; by default, now"),
        max_chars: chars,
      },
      access: "read",
      effect: "reads",
      shell: { name: "diff", positional: ["[from]", "[to]"] },
      run: async ({ from, to, max_chars }, context) => ({
        schema: "pillion.semantic-diff.v1",
        ...(await diff(context, { from, to, maxChars: max_chars })),
      }),
    }),
  ],
});

/** The fields of every operation of `browser_scan`. */
export const SCAN_FIELDS = { target: subtree, max_chars: chars, cursor };
export const textFormat = z.enum(["markdown", "text", "html"]).default("markdown").describe("what to return");

const scanUrl = defineOperation({
  when: ({ url }) => url !== undefined,
  summary: "Return the text of the PDF, CSV, JSON or other text file at an address",
  fields: {
    url: z.string().transform(parseUrl).describe("a file's address"),
    format: textFormat,
    page: pdfPage,
    max_chars: chars,
    cursor,
  },
  access: "fetch_file",
  effect: "reads",
  run: ({ url, format, page, max_chars, cursor }, context) =>
    scan(context, { url, format, page, maxChars: max_chars, cursor }),
});

const scanText = defineOperation({
  summary: "Return the content as Markdown, text or HTML",
  fields: { format: textFormat, ...SCAN_FIELDS, page: pdfPage },
  access: "read_any_tab",
  effect: "reads",
  run: ({ format, max_chars, target, cursor, page }, context) =>
    scan(context, { format, maxChars: max_chars, target, cursor, page }),
});

/** `browser_scan`, with the operations that other features add to it. */
export function scanTool<const Others extends readonly Operation[]>(others: Others) {
  return defineTool({
    name: "browser_scan",
    description:
      "Readable content without refs: markdown (main content), text, html, or rows of a table or card list. Reads PDFs too. output writes it to a file.",
    servers: ["browser"],
    helpGroup: "Reading",
    shell: {
      name: "scan",
      summary: "Show the page's content as Markdown, text, HTML or rows",
      positional: ["[target]"],
      examples: ["--format rows --output orders.csv"],
    },
    operations: [scanUrl, ...others, scanText],
  });
}
