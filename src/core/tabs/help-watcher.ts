import type { Page } from "../../browser/page/page.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { HelpRequest, StoredTab } from "../../store/session-file.ts";
import { conditionsByDocument, isRef, type StatedCondition, tryLocate } from "./documents.ts";
import type { ManagedTab } from "./managed-tab.ts";

const RECHECK_MS = 250;
const ROUND_MS = 5_000;

/** For as long as a help request lasts, across navigations: keeps its targets outlined and looks out for its conditions. */
export class HelpWatcher {
  readonly #tab: ManagedTab;
  #request: HelpRequest | undefined;

  constructor(tab: ManagedTab) {
    this.#tab = tab;
  }

  /**
   * The open request as another attachment can take it up. Refs die with the attachment, and a dead one would pass
   * for a node that has gone, so with one among the conditions only the person can end the request.
   */
  get lasting(): HelpRequest | undefined {
    if (!this.#request || this.#tab.control.help === undefined) return undefined;
    const { until } = this.#request;
    return { ...this.#request, until: until.some(({ target }) => isRef(target)) ? [] : until };
  }

  /** A condition on a field's value may spell out a secret, and stays out of files. */
  toStored(): Pick<StoredTab, "help" | "helpWatch"> {
    if (!this.lasting) return {};
    const { message, targets, until } = this.lasting;
    return { help: message, helpWatch: { targets, until: until.some(({ field }) => field === "value") ? [] : until } };
  }

  begin(request: HelpRequest): void {
    this.#request = request;
    this.#tab.control.requestHelp(request.message);
    if (this.#tab.page) void this.#attend(this.#tab.page, request);
  }

  /** Goes on in a new attachment. */
  follow(page: Page): void {
    this.#request = this.lasting;
    if (this.#request) void this.#attend(page, this.#request);
  }

  async #attend(page: Page, request: HelpRequest): Promise<void> {
    const tab = this.#tab;
    const isCurrent = (): boolean => this.#request === request && tab.page === page;
    const lasts = (): boolean => isCurrent() && tab.control.help !== undefined;
    const outlined = new WeakSet<object>();
    while (lasts()) {
      await Deadline.within(ROUND_MS, async (deadline) => {
        const main = page.frames.main.document;
        if (main && !outlined.has(main)) {
          outlined.add(main);
          outline(tab, page, request.targets);
        }
        if ((await holds(tab, page, request.until, deadline).catch(ignore)) && lasts()) {
          tab.control.helpArrived();
          tab.owner.changed();
          tab.display.refresh();
          tab.notifier.notify();
        }
        const pause = request.until.length > 0 ? RECHECK_MS : ROUND_MS / 2;
        await tab.notifier.waitFor(() => !lasts() || page.frames.main.document !== main, deadline, pause);
      }).catch(ignore);
    }
    if (isCurrent()) outline(tab, page, []);
  }
}

/** Whether all the conditions hold. It throws for one that can never be checked. */
export async function holds(
  tab: ManagedTab,
  page: Page,
  until: StatedCondition[],
  deadline: Deadline,
): Promise<boolean> {
  const main = page.frames.main.document;
  // On a page that is still arriving, anything is absent.
  if (
    !main ||
    until.length === 0 ||
    !page.navigation.hasReached("domcontentloaded") ||
    page.navigation.isUnderWay() ||
    page.frames.main.failed
  )
    return false;
  try {
    for (const [document, conditions] of conditionsByDocument(tab, main, until))
      await tab.callKernel(document, "checkConditions", conditions, deadline);
    return true;
  } catch (error) {
    if (error instanceof PillionError && error.code === "INVALID_ARGUMENT") throw error;
    return false;
  }
}

function outline(tab: ManagedTab, { frames }: Page, targets: string[]): void {
  const main = frames.main.document;
  const located = main ? targets.flatMap((target) => tryLocate(tab, main, target) ?? []) : [];
  for (const document of frames.documents) {
    document.callNoWait(
      "highlight",
      located.filter((each) => each.document === document).map(({ node }) => node),
    );
  }
}
