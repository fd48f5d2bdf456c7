import type { Page } from "../../browser/page/page.ts";
import type { TabContext } from "../../core/gate/tab-context.ts";
import { learnSensitiveFields } from "../../core/tabs/stored-secrets.ts";
import type { Sites } from "../../store/sites.ts";
import { Inspector } from "./inspector.ts";
import { Redactor } from "./redactor.ts";
import type { Scripts } from "./scripts.ts";

/** What one js-reverse call works with. */
export interface Inspection {
  context: TabContext;
  inspector: Inspector;
  page: Page;
  scripts: Scripts;
  sites: Sites;
  redactor: Redactor;
  allows(documentUrl: string): boolean;
}

/** Starts recording the tab if need be, and has the scrubber learn its credentials. */
export async function inspect(context: TabContext): Promise<Inspection> {
  const { session, tab, page, runtime, response, deadline } = context;
  const { sites, reveal_credentials: reveals } = runtime.config.current();
  if (!Inspector.isOn(page))
    response.warn("Recording begins with this call: reload to see the page's earlier requests.");
  const inspector = Inspector.of(session, tab, page);
  await deadline.race(inspector.ready);
  // A pause that waits for the next statement must not stop in the kernel's code.
  if (!inspector.pauses.wanted) await learnSensitiveFields(page, learnCookies(inspector));
  response.revealsCredentials = reveals;
  const redactor = new Redactor(reveals ? [] : [runtime.scrubber, inspector.credentials]);
  return {
    context,
    inspector,
    page,
    scripts: inspector.scripts,
    sites,
    redactor,
    allows: (documentUrl) => inspector.allows(documentUrl),
  };
}

async function learnCookies({ page, credentials }: Inspector): Promise<void> {
  for (const { name, value } of (await page.root.send("Network.getCookies", {})).cookies)
    credentials.learnCookie(name, value);
}
