import type { Protocol } from "devtools-protocol";
import { ignore } from "../../primitives/trace.ts";
import { isWebPage, PDF_TYPE } from "../../protocol/files.ts";
import type { CdpSession } from "../cdp.ts";
import type { Page } from "./page.ts";

const RESPONSES = { resourceType: "Document", requestStage: "Response" } as const;

export function headerOf(headers: Protocol.Fetch.HeaderEntry[] | undefined, wanted: string): string | undefined {
  return headers?.find(({ name }) => name.toLowerCase() === wanted)?.value;
}

/**
 * Has the browser download the files that it would otherwise show, such as a PDF. So the one request serves, even that
 * of a form or a one-time link. Resolves to the function that ends this.
 */
export async function downloadInlineFiles(page: Page): Promise<() => void> {
  // A session has one list of patterns, which the site filter may be using too.
  const filtered = (): Protocol.Fetch.RequestPattern[] => page.filteredRequests;
  const sessions = page.targets.all.filter(({ kind }) => kind !== "worker");
  const listeners = sessions.map((session) =>
    session.on("Fetch.requestPaused", (paused) => pass(page, session, paused)),
  );
  page.savesInlineFiles = true;
  await Promise.all(
    sessions.map((session) => session.send("Fetch.enable", { patterns: [...filtered(), RESPONSES] }).catch(ignore)),
  );
  return () => {
    const restored = sessions.map((session) =>
      filtered().length > 0 ? session.send("Fetch.enable", { patterns: filtered() }) : session.send("Fetch.disable"),
    );
    void Promise.allSettled(restored).then(() => {
      page.savesInlineFiles = false;
      for (const stopListening of listeners) stopListening();
    });
  };
}

function pass(page: Page, session: CdpSession, paused: Protocol.Fetch.RequestPausedEvent): void {
  const { requestId, frameId, responseStatusCode: responseCode, responseErrorReason, responseHeaders = [] } = paused;
  if (responseCode === undefined && !responseErrorReason) return;
  const type = headerOf(responseHeaders, "content-type")?.toLowerCase() ?? "text/html";
  // A frame may load all sorts of things by itself, such as an advert's picture.
  const isFile = frameId === page.frames.main.id ? !isWebPage(type) : type.startsWith(PDF_TYPE);
  if (!isFile || responseCode !== 200) {
    session.send("Fetch.continueRequest", { requestId }).catch(ignore);
    return;
  }
  const name = "content-disposition";
  const value = `attachment${/;.*/.exec(headerOf(responseHeaders, name) ?? "")?.[0] ?? ""}`;
  const others = responseHeaders.filter((header) => header.name.toLowerCase() !== name);
  session
    .send("Fetch.continueResponse", { requestId, responseCode, responseHeaders: [...others, { name, value }] })
    .catch(ignore);
}
