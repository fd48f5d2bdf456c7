import { isOnLoopback } from "../../browser/links/endpoint.ts";
import type { PageDocument } from "../../browser/page/document.ts";
import type { Page } from "../../browser/page/page.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { readSecrets, type Secret } from "../../store/secrets.ts";
import type { Runtime } from "../runtime.ts";
import type { ManagedTab, TabOwner } from "./managed-tab.ts";

/** Tells the scrubber and the kernels which values are secret, before anything from the page is shown. */

/** The logs of a page that hangs must still be readable, so it is not waited for long. */
const ANSWER_MS = 500;

/** Has the scrubber learn what the tab's sensitive fields hold, while `also` is done in the same time. */
export function learnSensitiveFields({ frames }: Page, also?: Promise<unknown>): Promise<unknown> {
  return Deadline.within(ANSWER_MS, (brief) =>
    Promise.allSettled([also, ...frames.documents.map((it) => it.call("reportSensitiveFields", undefined, brief))]),
  ).catch(ignore);
}

/** The agent chooses the endpoint, and an endpoint can claim any origin for its page. */
export function mayGetSecrets({ browser, runtime }: TabOwner): boolean {
  if (browser.mode !== "cdp" || isOnLoopback(browser.url)) return true;
  return runtime.config.lastValid().secret_endpoints.includes(new URL(browser.url).hostname);
}

/** A secret stays in its field when the daemon or the attachment that typed it has gone, and must stay hidden. */
export function hideStoredSecrets(tab: ManagedTab): void {
  const { runtime } = tab.owner;
  tab.onAttach(({ frames, navigation }) => {
    const secrets = storedSecrets(runtime);
    for (const { value, origin } of secrets) runtime.scrubber.keep(value, origin);
    if (!mayGetSecrets(tab.owner)) return;
    const mark = (document: PageDocument): void => {
      const { url } = document.frame;
      const own = secrets.filter(({ origin }) => url.startsWith(`${origin}/`)).map(({ value }) => value);
      if (own.length > 0) document.callNoWait("markFieldsHolding", own);
    };
    frames.on("document", mark);
    // Nothing has been typed into a later page, so its process is told nothing.
    navigation.once("committed", () => frames.off("document", mark));
  });
}

/** A broken file is reported to the call that names a secret; no tab should fail for it. */
function storedSecrets(runtime: Runtime): Secret[] {
  try {
    return readSecrets(runtime.home);
  } catch {
    runtime.log("secrets.json cannot be read, so its secrets are not known.");
    return [];
  }
}
