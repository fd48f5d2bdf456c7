import type { PageDocument } from "../../browser/page/document.ts";
import { isFromScript, isWrite, type TrackedRequest } from "../../browser/page/requests.ts";
import type { ActionContext } from "../../core/gate/action-context.ts";
import { ignore } from "../../primitives/trace.ts";
import { looksLikeWrite } from "../../primitives/urls.ts";
import { goesToOwnSite } from "../actions/index.ts";
import { type Comparison, PageRows } from "./page-rows.ts";

interface ReadPage {
  rows: PageRows;
  /** The address of its document, if asking for that again sends no form. */
  address?: string | undefined;
  /** The requests for its document and its data. Those of the first page came before the export. */
  requests: TrackedRequest[];
}

const MAX_SOURCES = 4;
const AT_ONCE = 4;
const ANSWER_MS = 15_000;

/**
 * When a row is removed from a page that has been read, the first row of the next page moves onto that one, and no later
 * page shows it. Without a total, the only way to know is to ask the server for the earlier pages again.
 */
export class EarlierPages {
  readonly #action: ActionContext;
  readonly #pages: ReadPage[] = [];
  #open: ReadPage = { rows: new PageRows(), requests: [] };
  #requestedBefore: string[] = [];

  constructor(action: ActionContext) {
    this.#action = action;
  }

  addRows(rows: string[][]): void {
    this.#open.rows.add(rows);
  }

  /** A write to another site, such as an analytics service, brings no rows. */
  noteRequest(request: TrackedRequest, document: PageDocument): void {
    const { page } = this.#action;
    const mayBringRows = isFromScript(request)
      ? !page.requests.polls.includes(request) && (!isWrite(request) || goesToOwnSite(page, request))
      : request.type === "Document" && request.frameId === document.frame.id;
    if (mayBringRows) this.#open.requests.push(request);
  }

  /** The open page is about to be turned. */
  async leave(document: PageDocument): Promise<void> {
    const { id, url } = document.frame;
    const method = this.#action.page.requests.methodFor(id, url) ?? "GET";
    if (this.#pages.length === 0)
      this.#requestedBefore = await this.#action.callKernel(document, "requestedAddresses", undefined);
    this.#pages.push({ ...this.#open, address: isWrite({ method }) ? undefined : url });
    this.#open = { rows: new PageRows(), requests: [] };
  }

  /** Whether each page but the last still has all its rows. A list that turns its pages without the server does. */
  async compare(document: PageDocument): Promise<Comparison> {
    if ([...this.#pages, this.#open].slice(1).every(({ requests }) => requests.length === 0)) return "same";
    const waiting = [...this.#pages.entries()];
    let outcome: Comparison = "same";
    const work = async (): Promise<void> => {
      for (let next = waiting.shift(); next && outcome === "same"; next = waiting.shift()) {
        const found = await this.#comparePage(document, ...next);
        if (found !== "same") outcome = found;
      }
    };
    await Promise.all(Array.from({ length: AT_ONCE }, work));
    return outcome;
  }

  async #comparePage(document: PageDocument, index: number, { rows }: ReadPage): Promise<Comparison> {
    const action = this.#action;
    for (const url of this.#sourcesOf(index)) {
      const timeoutMs = Math.floor(Math.min(ANSWER_MS, action.deadline.waitBudgetMs / 2));
      if (timeoutMs < 1) break;
      action.checkAccess();
      const text = await action.callKernel(document, "textAt", { url, timeoutMs }).catch(ignore);
      const found = text ? rows.compare(text) : "unknown";
      if (found !== "unknown") return found;
    }
    return "unknown";
  }

  /** The addresses that may have brought a page's rows, the likeliest first. A list may load a page ahead. */
  #sourcesOf(index: number): string[] {
    const dataOf = (page: ReadPage | undefined): string[] =>
      (page?.requests ?? []).filter((each) => isFromScript(each) && !isWrite(each)).map(({ url }) => url);
    const [page, previous] = [this.#pages[index], this.#pages[index - 1]];
    // Of what was asked for before the export, only the like of a later page's request is known to be a read.
    const laterPaths = new Set([...this.#pages.slice(1), this.#open].flatMap(dataOf).map(pathOf));
    const before = this.#requestedBefore.filter((url) => laterPaths.has(pathOf(url))).slice(0, 2);
    const data = [...dataOf(page), ...dataOf(previous), ...(index < 2 ? before : [])];
    const own = page?.address ? [page.address] : [];
    const isDocument = (page?.requests.length ? page : (this.#pages[index + 1] ?? this.#open)).requests.some(
      (each) => !isFromScript(each),
    );
    return [...new Set(isDocument ? [...own, ...data] : [...data, ...own])]
      .filter((url) => this.#action.runtime.mayShow(url) && !looksLikeWrite(url))
      .slice(0, MAX_SOURCES);
  }
}

/** An address without its query, and without the numbers that may say which page is meant. */
function pathOf(url: string): string {
  const { origin, pathname } = new URL(url);
  return origin + pathname.replace(/\d+/g, "");
}
