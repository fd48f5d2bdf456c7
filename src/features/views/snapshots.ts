import type { TabContext } from "../../core/gate/tab-context.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import type { Deadline } from "../../primitives/deadline.ts";
import { advice, EXTRACT } from "../../protocol/advice.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { DEFAULTS, LIMITS, SNAPSHOTS } from "../../protocol/limits.ts";
import { withoutOutline } from "../../protocol/reading.ts";
import { compareViews, type Differences } from "./compare.ts";
import { SnapshotCache } from "./snapshot-cache.ts";
import { acrossDocuments, type PlacedView, readView, type ViewOptions } from "./view.ts";

/** A snapshot is the view as it was sent, so one that is never compared costs only its text. */
interface Snapshot extends PlacedView {
  options: ViewOptions;
}

export interface Diff extends Partial<Differences> {
  from: string;
  to: string;
  document_replaced?: true;
  /** Alerts and toasts that showed meanwhile, whether or not they still do. */
  messages?: string[];
  limitations?: string[];
}

const snapshots = new SnapshotCache<Snapshot>(SNAPSHOTS);

export function ownerKey(session: string, tab: string): string {
  return `${session} ${tab}`;
}

export function keepSnapshot(tab: ManagedTab, view: PlacedView, options: ViewOptions): string {
  const id = tab.owner.runtime.ids.next("n");
  snapshots.put(ownerKey(tab.owner.id, tab.id), id, { ...view, options });
  return id;
}

function snapshotOf(tab: ManagedTab, field: string, wanted: string | undefined): [id: string, snapshot: Snapshot] {
  const owner = ownerKey(tab.owner.id, tab.id);
  const id = wanted ?? snapshots.idsOf(owner).at(-1) ?? "";
  const snapshot = snapshots.get(owner, id);
  if (snapshot) return [id, snapshot];
  throw new PillionError(
    "NOT_FOUND",
    `This tab has no ${wanted ? "such " : ""}snapshot: only its latest are kept, for some minutes.`,
    {
      reason: field,
      kept: snapshots.idsOf(owner),
      recovery: advice`Take a snapshot with ${EXTRACT}, and compare with that later.`,
    },
  );
}

export async function diff(
  context: TabContext,
  request: { from?: string | undefined; to?: string | undefined; maxChars: number },
): Promise<Diff> {
  const { tab, deadline } = context;
  if (request.to !== undefined && request.from === undefined) throw invalid("from", "to needs from.");

  const [from, before] = snapshotOf(tab, "from", request.from);
  const main = await acrossDocuments(deadline, () => context.mainDocument());
  if (request.to === undefined && (before.start.document.gone || before.main !== main)) {
    const options = { maxChars: DEFAULTS.viewChars, undelivered: true };
    return {
      from,
      to: keepSnapshot(tab, await readView(context, options), options),
      document_replaced: true,
    };
  }
  const [to, after] = request.to === undefined ? await retake(context, before) : snapshotOf(tab, "to", request.to);
  if (after.main !== before.main) return { from, to, document_replaced: true };
  const stray = (["target", "query", "interactiveOnly", "cursor"] as const).find(
    (field) => (before.options[field] || undefined) !== (after.options[field] || undefined),
  );
  if (stray) throw invalid("to", "These snapshots are of different parts of the page: read both with the same fields.");
  const partial = before.cursor !== undefined || after.cursor !== undefined;
  const sameStart = JSON.stringify(before.start.request.from) === JSON.stringify(after.start.request.from);
  const { differences, left } = compareViews(withoutOutline(before.text), withoutOutline(after.text), {
    cutBefore: before.cursor !== undefined,
    cutAfter: after.cursor !== undefined,
    sameStart,
    maxChars: request.maxChars,
  });
  const messages = await messagesBetween(before, after, deadline);
  const limitations = [
    ...after.limitations,
    ...(partial ? ["Only the part of the page that both snapshots hold is compared."] : []),
    ...(left > 0
      ? [`${left} more differences did not fit: repeat with this from and to, and a higher max_chars.`]
      : []),
  ];
  return {
    from,
    to,
    ...differences,
    ...(messages.length > 0 && { messages }),
    ...(limitations.length > 0 && { limitations }),
  };
}

/** Reads the same part again, with room for it to have grown. */
async function retake(context: TabContext, before: Snapshot): Promise<[id: string, snapshot: Snapshot]> {
  const { tab } = context;
  const { options, start, text, cursor } = before;
  const room = cursor === undefined ? text.length * 2 + 100_000 : options.maxChars * 2;
  const again = { maxChars: Math.min(room, LIMITS.viewChars), undelivered: true, start };
  const view = await readView(context, again);
  return snapshotOf(tab, "to", keepSnapshot(tab, view, options));
}

async function messagesBetween(before: Snapshot, after: Snapshot, deadline: Deadline): Promise<string[]> {
  const asked = [...after.messages].map(([document, upTo]) => {
    const range = { after: before.messages.get(document) ?? upTo, upTo };
    return document.gone || range.after >= upTo ? [] : document.call("messages", range, deadline);
  });
  return (await Promise.all(asked)).flat();
}
