import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { nonce } from "../../protocol/handshake.ts";
import type { Claim } from "../../protocol/relay.ts";
import { CdpSession } from "../cdp.ts";
import type { Link } from "../links/link.ts";
import { FetchingTab, type FileResponse, fetchFailed } from "./fetching-tab.ts";

const CLOSE_MS = 2_000;
const MAX_REDIRECTS = 20;

export interface FileRequest {
  url: string;
  /** The page that the file is fetched from. */
  referrer: string | undefined;
  claim: Claim;
  /** Throws for an address that may not be requested. It is asked before each redirect too. */
  requireSite(url: string): void;
}

/**
 * Fetches an address with the browser's cookies, and lets `use` read the answer. That happens in a background tab that
 * shows nothing and is closed again. So the agent's page is neither left nor asked, its content security policy and CORS
 * do not apply, and its debugger is not needed.
 */
export async function withFetchedFile<Result>(
  link: Link,
  request: FileRequest,
  deadline: Deadline,
  use: (response: FileResponse) => Promise<Result>,
): Promise<Result> {
  request.requireSite(request.url);
  const opened = link.openTab({ ...request.claim, show: false, group: "Pillion" });
  let tab: FetchingTab | undefined;
  try {
    const channel = await deadline.race(link.attach(await deadline.race(opened), nonce()));
    const session = new CdpSession("page", (method, params) => channel.send(method, params, undefined));
    channel.on("event", (method, params, sessionId) => sessionId || session.deliver(method, params));
    tab = new FetchingTab(session, request, deadline);
    await tab.start();
    return await use(await finalResponse(tab, request));
  } finally {
    await Deadline.within(CLOSE_MS, async () => {
      // The browser lets a paused request go on when the debugger leaves.
      await tab?.abortRequest();
      await link.closeTab(await opened);
    }).catch(ignore);
  }
}

async function finalResponse(tab: FetchingTab, { url, requireSite }: FileRequest): Promise<FileResponse> {
  let address = url;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    requireSite(address);
    const answer = await tab.request(new URL(address));
    if (!("location" in answer)) return answer;
    const next = URL.canParse(answer.location, answer.url) ? new URL(answer.location, answer.url).href : "";
    if (!/^https?:/.test(next)) throw fetchFailed("The server redirects to something that is no web address.");
    address = next;
  }
  throw fetchFailed(`The server redirects more than ${MAX_REDIRECTS} times.`);
}
