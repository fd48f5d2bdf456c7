import type { Page } from "../../browser/page/page.ts";
import type { Call } from "../../core/gate/call-context.ts";
import { learnFields } from "../../core/tabs/stored-secrets.ts";
import type { Sites } from "../../store/sites.ts";
import { requireNoHelp } from "../screenshots/masking.ts";
import { Inspector } from "./inspector.ts";
import { Redactor } from "./redactor.ts";
import type { Scripts } from "./scripts.ts";

/** One call's admitted look at a managed tab. */
export interface Inspection {
  call: Call;
  inspector: Inspector;
  page: Page;
  scripts: Scripts;
  sites: Sites;
  redactor: Redactor;
  allows(place: string): boolean;
}

export async function inspect(call: Call): Promise<Inspection> {
  const { session, runtime, deadline } = call;
  session.requireRunning();
  const tab = await call.task();
  const page = await tab.usable(deadline);
  const { sites, reveal_credentials: reveals } = runtime.config.current();
  requireNoHelp(tab);
  sites.require(page.frames.main.url);
  if (page.dialog) throw page.blocker;
  if (!Inspector.isOn(page))
    call.warnings.push("Recording begins with this call: reload to see the page's earlier requests.");
  const inspector = Inspector.of(session, tab, page);
  await deadline.race(inspector.ready);
  // A pause that waits for the next statement must not be spent on this.
  if (!inspector.pauses.wanted) await learnFields(page, learnCookies(inspector));
  call.revealsCredentials = reveals;
  const redactor = new Redactor(reveals ? [] : [runtime.scrubber, inspector.credentials]);
  return {
    call,
    inspector,
    page,
    scripts: inspector.scripts,
    sites,
    redactor,
    allows: (place) => inspector.allows(place),
  };
}

async function learnCookies({ page, credentials }: Inspector): Promise<void> {
  for (const { name, value } of (await page.root.send("Network.getCookies", {})).cookies)
    credentials.noticeCookie(name, value);
}
