import { createHash, randomInt } from "node:crypto";
import { Browsers } from "../browser/links/browsers.ts";
import type { PillionError } from "../protocol/errors.ts";
import { nonce } from "../protocol/handshake.ts";
import { Scrubber } from "../scrubber/scrubber.ts";
import { ConfigFile } from "../store/config.ts";
import type { Home } from "../store/home.ts";
import { readPairing } from "../store/pairing.ts";
import { RunStore } from "../store/runs/store.ts";
import { Approvals } from "./control/approvals.ts";
import { IdSource } from "./control/contexts.ts";
import { Tokens } from "./control/tokens.ts";
import type { Clock } from "./control/turn.ts";

export function randomLetters(count: number): string {
  return Array.from({ length: count }, () => String.fromCharCode(97 + randomInt(26))).join("");
}

/** What all the sessions of one daemon share. */
export class Runtime {
  readonly home: Home;
  readonly config: ConfigFile;
  readonly browsers: Browsers;
  readonly scrubber = new Scrubber();
  readonly ids = new IdSource(randomLetters(4));
  readonly now: Clock = () => performance.now();
  readonly tokens = new Tokens(this.now, nonce);
  readonly approvals = new Approvals(this.now, nonce);
  /** Tabs that left their session while the person held them, by browser and id, each with that session. Whoever adopts one finds it held. */
  readonly heldTabs = new Map<string, string>();
  #store: RunStore | undefined;

  constructor(home: Home, knownBrowsers: string[]) {
    this.home = home;
    this.config = new ConfigFile(home);
    this.browsers = new Browsers(home, this.config, knownBrowsers);
  }

  get store(): RunStore {
    this.#store ??= new RunStore(this.home, { warn: ({ message }) => this.log(message) });
    return this.#store;
  }

  /**
   * To remove an old kernel from a page, the daemon fires a DOM event of this name. It is the same for every daemon of
   * this home, and a page cannot guess it.
   */
  get disposeEventName(): string {
    const seed = `${this.home.root} ${readPairing(this.home)?.secret}`;
    return `pillion-${createHash("sha256").update(seed).digest("hex").slice(0, 24)}`;
  }

  log(message: string): void {
    console.error(`${new Date().toISOString()} ${this.scrubber.forStore.text(message)}`);
  }

  /** Logs an error that is a bug, as opposed to a `PillionError`. */
  logUnexpected(thrown: unknown): void {
    this.log(thrown instanceof Error ? (thrown.stack ?? thrown.message) : String(thrown));
  }

  /** Why the site lists keep the agent from this address, if they do. */
  siteRefusal(url: string): PillionError | undefined {
    return this.config.current().sites.refusal(url);
  }

  requireSite(url: string): void {
    const refusal = this.siteRefusal(url);
    if (refusal) throw refusal;
  }

  /** Whether a reply or a record may hold this address. Unlike `siteRefusal`, it works while the config is broken. */
  mayShow(url: string): boolean {
    return this.config.lastValid().sites.allows(url);
  }

  async close(): Promise<void> {
    await this.browsers.closeAll();
    this.#store?.close();
  }
}
