import type { Page } from "../../browser/page/page.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import type { HelpRequest, StoredTab } from "../../store/session-file.ts";
import { isRef, type StatedCondition, TabDocuments } from "./documents.ts";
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
   * The open request, in the form in which a later attachment can go on with it. Refs end with their attachment, and
   * a dead ref would look like a node that has gone. So if a condition names a ref, only the person can end the request.
   */
  get resumable(): HelpRequest | undefined {
    if (!this.#request || this.#tab.control.help === undefined) return undefined;
    const { until } = this.#request;
    return { ...this.#request, until: until.some(({ target }) => isRef(target)) ? [] : until };
  }

  /** A condition on a field's value may spell out a secret, and stays out of files. */
  toStored(): Pick<StoredTab, "help" | "helpWatch"> {
    if (!this.resumable) return {};
    const { message, targets, until } = this.resumable;
    return { help: message, helpWatch: { targets, until: until.some(({ field }) => field === "value") ? [] : until } };
  }

  begin(request: HelpRequest): void {
    this.#request = request;
    this.#tab.control.requestHelp(request.message);
    if (this.#tab.page) void this.#watch(this.#tab.page, request);
  }

  /** Goes on in a new attachment. */
  follow(page: Page): void {
    this.#request = this.resumable;
    if (this.#request) void this.#watch(page, this.#request);
  }

  async #watch(page: Page, request: HelpRequest): Promise<void> {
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
        if ((await conditionsHold(tab, page, request.until, deadline).catch(ignore)) && lasts()) {
          tab.control.helpConditionsMet();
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
export async function conditionsHold(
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
    for (const [document, conditions] of new TabDocuments(tab, page).conditionsByDocument(main, until))
      await tab.callKernel(document, "checkConditions", conditions, deadline);
    return true;
  } catch (error) {
    if (error instanceof PillionError && error.code === "INVALID_ARGUMENT") throw error;
    return false;
  }
}

function outline(tab: ManagedTab, page: Page, targets: string[]): void {
  const { frames } = page;
  const documents = new TabDocuments(tab, page);
  const main = frames.main.document;
  const located = main ? targets.flatMap((target) => documents.tryLocate(main, target) ?? []) : [];
  for (const document of frames.documents) {
    document.callNoWait(
      "highlight",
      located.filter((each) => each.document === document).map(({ node }) => node),
    );
  }
}
