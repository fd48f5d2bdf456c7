import type { Dialog } from "../../browser/page/page.ts";
import { type Advice, TOOL_WORDING, type Wording, wordAdvice } from "../../protocol/advice.ts";
import { type Artifact, type Envelope, failure, type PageInfo, success, UNMANAGED } from "../../protocol/envelope.ts";
import type { PillionError } from "../../protocol/errors.ts";
import type { NodeLabel } from "../../protocol/kernel.ts";
import type { TabInfo } from "../../protocol/relay.ts";
import type { Scrubber } from "../../scrubber/scrubber.ts";
import type { Runtime } from "../runtime.ts";
import type { Session } from "../sessions/session.ts";
import { StepRecord } from "../sessions/step-record.ts";
import type { ManagedTab } from "../tabs/managed-tab.ts";

const GOOGLE_SIGN_IN = /^https:\/\/accounts\.google\.com\/.*signin/;

export interface ResponseOptions {
  /** The caller asked for `output_mode: "full"`. */
  full?: boolean;
  /** The call named its tab. */
  explicitTab?: boolean;
  wording?: Wording;
}

/**
 * Collects what a reply says besides the operation's data, and builds the envelope. Whatever may have come from a page
 * is scrubbed: the data, the facts of an error, the title and the address. Pillion's own words and codes never are.
 */
export class Response {
  readonly full: boolean;
  readonly artifacts: Artifact[] = [];
  /** The names of the artifacts saved in the session's run. */
  readonly savedInRun: string[] = [];
  /** The session and the managed tab that the call turned out to be about. */
  session: Session | undefined;
  tab: ManagedTab | undefined;
  /** The node of the latest gesture. */
  actedOn: NodeLabel | undefined;
  /** What the session's record will say of the call, or of the step that is under way. */
  record = new StepRecord();
  /** The data of a failure, such as the steps that ran. */
  partialData: unknown;
  /** Set by js-reverse where the operator has allowed it. The reply is then not scrubbed. */
  revealsCredentials = false;
  readonly #runtime: Runtime;
  readonly #options: ResponseOptions;
  readonly #warnings = new Set<string>();
  readonly #onDelivered: (() => void)[] = [];
  #unmanaged: TabInfo | undefined;

  constructor(runtime: Runtime, options: ResponseOptions = {}) {
    this.#runtime = runtime;
    this.#options = options;
    this.full = options.full ?? false;
  }

  /** Hides the secrets of the origins that the call's tab shows now, or of all if it has no one page. */
  get scrubber(): Scrubber {
    const { scrubber } = this.#runtime;
    const frames = this.tab?.page?.frames;
    if (frames) return scrubber.at([frames.main.url, ...frames.documents.map(({ frame }) => frame.url)]);
    return this.#unmanaged ? scrubber.at([this.#unmanaged.url]) : scrubber;
  }

  get warnings(): string[] {
    return [...this.#warnings];
  }

  /** Makes the envelope's `page` this tab. */
  about(tab: ManagedTab): ManagedTab {
    this.tab = tab;
    this.#unmanaged = undefined;
    return tab;
  }

  aboutUnmanaged(tab: TabInfo): void {
    this.tab = undefined;
    this.#unmanaged = tab;
  }

  /** Words advice for the interface that the call came through. */
  word(given: Advice): string {
    return wordAdvice(given, this.#options.wording ?? TOOL_WORDING);
  }

  /** `quoted` follows Pillion's own words, and is scrubbed, as it may have come from the page. */
  warn(warning: Advice, quoted?: string): void {
    this.#warnings.add(this.word(warning) + (quoted === undefined ? "" : ` ${this.scrubber.text(quoted)}`));
  }

  /** Says what is in the way and what to do about it, in a reply that does not fail for it. */
  warnOf({ message, facts: { recovery = "" } }: PillionError): void {
    this.warn(`${message} ${this.word(recovery)}`);
  }

  /** For a change to what the agent has seen, which must not happen if the reply never reaches it. */
  onDelivered(update: () => void): void {
    this.#onDelivered.push(update);
  }

  delivered(): void {
    for (const update of this.#onDelivered.splice(0)) update();
  }

  succeed(data: unknown): Envelope {
    this.#noteDialog(data);
    return this.#withExtras(success(this.scrub(data), this.#pageInfo()));
  }

  fail(error: PillionError): Envelope {
    this.#noteDialog(error.facts);
    const envelope = failure(error, this.#pageInfo(), this.#options.wording);
    const { code, message, details } = envelope.error;
    // An unexpected error may quote anything.
    envelope.error.message = code === "INTERNAL" ? this.scrub(message) : message;
    envelope.error.details = this.scrub(details);
    return this.#withExtras({
      ...envelope,
      ...(this.partialData !== undefined && { data: this.scrub(this.partialData) }),
    });
  }

  #withExtras(envelope: Envelope): Envelope {
    if (envelope.page?.source === "launch" && GOOGLE_SIGN_IN.test(envelope.page.url))
      this.warn(
        "Google refuses to sign in a launched browser, whoever types. Ask the person to run `pillion setup`, and use their own.",
      );
    return { ...envelope, warnings: this.warnings, artifacts: this.artifacts };
  }

  /** For what goes from a page into a file. */
  scrub<Value>(value: Value): Value {
    return this.revealsCredentials ? value : this.scrubber.json(value);
  }

  /** A dialog can be answered once any reply has printed it, whichever operation met it. */
  #noteDialog(printed: unknown): void {
    const { dialog, sync }: { dialog?: Dialog; sync?: { dialog?: Dialog } } = Object(printed);
    const shown = dialog ?? sync?.dialog;
    if (shown && this.tab) this.onDelivered(this.tab.seen.showDialog(shown));
  }

  #pageInfo(): PageInfo | null {
    const info = this.tab?.info ?? this.#unmanagedInfo();
    if (!info) return null;
    const hidden = info.url !== "" && !this.#runtime.mayShow(info.url);
    return {
      ...info,
      title: hidden ? "" : this.scrub(info.title),
      url: hidden ? "" : this.scrub(info.url),
      resolution: this.#options.explicitTab ? "explicit" : "pinned",
    };
  }

  #unmanagedInfo(): PageInfo | undefined {
    if (!this.#unmanaged) return undefined;
    const { id, title, url } = this.#unmanaged;
    return { tab_id: id, title, url, source: this.session?.mode, management: UNMANAGED };
  }
}
