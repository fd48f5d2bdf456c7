import type { Page } from "../../browser/page/page.ts";
import type { ManagedTabContext } from "../../core/gate/call-context.ts";
import { clip } from "../../primitives/text.ts";
import { ignore } from "../../primitives/trace.ts";
import { DOWNLOAD_POLL_MS, type DownloadNotice, type DownloadState } from "../../protocol/files.ts";
import { fromBrowserPath } from "../../store/system-folders.ts";

/** A download that the browser keeps in its own folder, because the action was not `download`. */
export interface ReportedDownload {
  url: string;
  name: string;
  path?: string;
  /** Left out once the file is whole. */
  state?: "running" | "failed";
}

export interface ReportedDownloads {
  /** The latest. */
  download?: ReportedDownload;
  /** All of them, if there are several. */
  downloads?: ReportedDownload[];
}

/** How long a reply waits for a download to finish. One that takes longer is reported again by a later reply. */
const FINISH_MS = 2_000;

/** The downloads that the tab has begun, and that no reply has reported as over. */
export async function takeDownloads(context: ManagedTabContext): Promise<ReportedDownloads> {
  const { page } = context.tab;
  if (!page || page.downloads.length === 0) return {};
  const found = await Promise.all(page.downloads.splice(0).map((notice) => follow(context, page, notice)));
  const downloads = found.filter((each) => each !== undefined);
  return { ...(downloads.length > 0 && { download: downloads.at(-1) }), ...(downloads.length > 1 && { downloads }) };
}

async function follow(
  { session, tab, deadline }: ManagedTabContext,
  page: Page,
  notice: DownloadNotice,
): Promise<ReportedDownload | undefined> {
  const endsAt = performance.now() + (notice.reported ? 0 : Math.min(FINISH_MS, deadline.waitBudgetMs));
  const ask = async (): Promise<DownloadState | undefined> => session.liveLink?.findDownload(tab.id, notice);
  let state = await deadline.race(ask()).catch(ignore);
  const isUnderWay = (): boolean =>
    state?.stage === "running" || (state?.stage === "expected" && notice.name !== undefined);
  while (isUnderWay() && performance.now() < endsAt) {
    await page.notifier.waitFor(() => false, deadline, DOWNLOAD_POLL_MS / 10).catch(ignore);
    state = await deadline.race(ask()).catch(ignore);
  }
  const url = clip(notice.url, 300);
  if (!state || !("url" in state)) {
    if (notice.name !== undefined) return { url, name: notice.name };
    // The browser may not have listed it yet, and a new tab whose server has not answered may still become a download.
    const isRecent = Date.now() < notice.at + FINISH_MS;
    if (isRecent || session.openTabs.some(({ person }) => person.awaitsFirstDocument)) page.downloads.push(notice);
    return undefined;
  }
  const { name, stage } = state;
  const path = "path" in state ? state.path : undefined;
  if (stage === "running") page.downloads.push({ ...notice, name, reported: true });
  if (stage === "running" && notice.reported) return undefined;
  return { url, name, ...(path && { path: fromBrowserPath(path) }), ...(stage !== "complete" && { state: stage }) };
}
