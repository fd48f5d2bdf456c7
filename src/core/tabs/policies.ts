import type { PageDocument } from "../../browser/page/document.ts";
import type { Page } from "../../browser/page/page.ts";
import { SiteFilter } from "../../browser/page/site-filter.ts";
import { SiteModes } from "../../primitives/site-modes.ts";
import { looksLikeWrite } from "../../primitives/urls.ts";
import { approvalRequired, type ModeSettings, siteReadOnly, wouldEndWatch } from "../../protocol/approvals.ts";
import type { TabPolicies } from "../../store/session-file.ts";
import type { ManagedTab } from "./managed-tab.ts";
import { siteOf } from "./write-rules.ts";
import { WriteWatcher } from "./write-watcher.ts";

export const DEFAULT_POLICIES: TabPolicies = {
  csp: "keep",
  dialog: "native",
  badge: true,
  marker: false,
  bridge: false,
  network: true,
};

/** A tab's policies, the operator's site lists and the site modes, applied to each attachment. Detaching undoes all of them. */
export class Policies {
  values: TabPolicies;
  /** The last address that the site lists kept the main frame from. */
  denied: string | undefined;
  /** The present document was loaded without its content security policy, which only a new load brings back. */
  cspBypassed = false;
  /** The modes as they were last enforced, if any site has one. */
  modeSettings: ModeSettings | undefined;
  readonly #tab: ManagedTab;
  #siteFilter: SiteFilter | undefined;
  readonly #writes = new WeakMap<Page, WriteWatcher>();

  constructor(tab: ManagedTab, values: TabPolicies) {
    this.#tab = tab;
    this.values = values;
  }

  /** The site modes as they are now, for this tab's browser. */
  get modes(): SiteModes {
    const { runtime, liveLink } = this.#tab.owner;
    const persons = runtime.browsers.extensionsIn(liveLink).map(({ personModes }) => personModes);
    return new SiteModes(runtime.config.lastValid(), ...persons);
  }

  /** For an address that is fetched outside the tab, where no card can be shown. */
  requireOnlyReads(url: string): void {
    const mode = this.modes.of(url);
    if (mode === "open" || !looksLikeWrite(url)) return;
    throw mode === "ask" ? approvalRequired(siteOf(url), "Use the site's own link to it.") : siteReadOnly(siteOf(url));
  }

  writesOf(page: Page): WriteWatcher {
    const writes = this.#writes.get(page) ?? new WriteWatcher(this.#tab, page);
    this.#writes.set(page, writes);
    return writes;
  }

  applyTo(page: Page): Promise<unknown> {
    page.navigation.on("committed", () => {
      this.cspBypassed = this.values.csp === "bypass";
    });
    page.on("dialog", ({ type }) => {
      // Dismissing keeps the page, so `beforeunload` discards no edits either.
      if (this.values.dialog === "capture" && !this.#isPersons(page, type)) page.dismissDialog();
    });
    this.#siteFilter = new SiteFilter(page, {
      allows: (url) => this.#tab.owner.runtime.mayShow(url),
      isPersons: () => page.navigation.initiator === "browser" || this.#tab.person.causedByPerson,
      onDenied: (url, frameId) => {
        if (frameId === page.frames.main.id) this.denied = url;
      },
      onWrite: (write) => this.writesOf(page).decide(write),
      needsDebugger: () => this.writesOf(page).needsDebugger,
      onKeptOut: (isMainFrame) => this.writesOf(page).noteKeptOut(isMainFrame),
    });
    const bridged = this.values.bridge ? page.setBridge(true) : undefined;
    const csp = this.values.csp === "bypass" ? page.bypassCsp(true) : undefined;
    return Promise.all([page.trackNetwork(this.values.network), this.enforceSites(), bridged, csp]);
  }

  /** Dismissing the person's own dialogs would keep them from confirming anything, and from leaving the page. */
  #isPersons({ navigation: { initiator } }: Page, dialogType: string): boolean {
    const { person, control, adoption } = this.#tab;
    if (person.causedByPerson || control.state === "stopped" || adoption?.suspension) return true;
    return dialogType === "beforeunload" && initiator !== "agent" && initiator !== "page";
  }

  async change(page: Page, changes: { [Key in keyof TabPolicies]?: TabPolicies[Key] | undefined }): Promise<void> {
    const before = this.values;
    const { csp = before.csp, dialog = before.dialog, badge = before.badge } = changes;
    const { marker = before.marker, bridge = before.bridge, network = before.network } = changes;
    // The browser lets a service worker send for the page again once requests are not tracked.
    if (before.network && !network && this.writesOf(page).mayStillWrite) throw wouldEndWatch("Turning network off");
    if (network !== before.network) this.writesOf(page).forgetSockets();
    this.values = { csp, dialog, badge, marker, bridge, network };
    if (csp !== before.csp) await page.bypassCsp(csp === "bypass");
    if (bridge !== before.bridge) await page.setBridge(bridge);
    await page.trackNetwork(network);
    for (const document of page.frames.documents) {
      if (marker) this.mark(document);
      else if (before.marker) document.callNoWait("setMarkers", null);
    }
    this.#tab.display.refresh();
    this.#tab.owner.changed();
  }

  /** Removes what detaching would leave in the page. */
  async undo(page: Page): Promise<void> {
    await this.writesOf(page).refuseHeld();
    if (this.values.bridge) await page.setBridge(false);
  }

  /** Puts the `marker` policy's attribute on the nodes that have refs. */
  mark(document: PageDocument): void {
    if (this.values.marker) document.callNoWait("setMarkers", this.#tab.refs.runsOf(document));
  }

  /** Watching requests costs time, so it begins only once there is a list or a mode. */
  async enforceSites(): Promise<void> {
    const { owner, page } = this.#tab;
    const hasLists = owner.runtime.config.current().sites.restricted;
    const { restricted: hasModes, settings } = this.modes;
    this.modeSettings = hasModes ? settings : undefined;
    if (hasModes && page) this.writesOf(page).start();
    if (hasLists || hasModes) await this.#siteFilter?.enable(hasModes);
  }
}
