import { PillionError } from "../protocol/errors.ts";
import { type Lease, newLease } from "../protocol/lease.ts";
import type { Claim } from "../protocol/relay.ts";

export interface ManagedTabRecord extends Lease {
  /** When the tab becomes an ordinary one again, unless the daemon renews the lease. */
  expires: number;
  /** It is the person's or comes from one of theirs, so any group that it is in is theirs too. */
  adopted: boolean;
  /** The person has had it in front of them. */
  seen: boolean;
  /** The name of the DOM event that removes the tab's kernels. It is random, so that the page cannot fire it. */
  disposeEventName?: string;
}

/** Which tabs are managed. It lives in session storage, so that it outlasts the worker but not the browser. */
const managed = new Map<number, ManagedTabRecord>();

/** The event that wakes a worker comes before this has resolved. */
export const managedLoaded: Promise<void> = chrome.storage.session
  .get<{ tabs?: [number, ManagedTabRecord][] }>("tabs")
  .then(({ tabs = [] }) => {
    for (const [id, tab] of tabs) managed.set(id, tab);
  });

export function saveManaged(): void {
  void chrome.storage.session.set({ tabs: [...managed] });
}

export function managedTabs(): [number, ManagedTabRecord][] {
  return [...managed];
}

export function managedTab(id: number): ManagedTabRecord | undefined {
  return managed.get(id);
}

export function manage(
  id: number,
  claim: Claim,
  details: Pick<ManagedTabRecord, "adopted" | "seen" | "expires"> & { url: string },
): void {
  const { url, ...rest } = details;
  managed.set(id, { ...newLease(claim, url), ...rest });
  saveManaged();
}

export function unmanage(id: number): void {
  if (managed.delete(id)) saveManaged();
}

/** Everything that touches a tab goes through here, whatever the daemon says. */
export function requireManaged(tabId: string): [number, ManagedTabRecord] {
  const tab = managed.get(Number(tabId));
  if (tab && tab.expires > Date.now()) return [Number(tabId), tab];
  throw new PillionError("TAB_NOT_MANAGED", "The extension does not manage this tab.", { reason: "user_unmanaged" });
}
