import { createHash, randomInt } from "node:crypto";
import { Browsers } from "../browser/links/browsers.ts";
import { nonce } from "../protocol/handshake.ts";
import { Scrubber } from "../scrubber/scrubber.ts";
import { ConfigFile } from "../store/config.ts";
import type { Home } from "../store/home.ts";
import { readPairing } from "../store/pairing.ts";
import { RunStore } from "../store/runs/store.ts";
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
  /** Tabs that left their session while the person held them, by browser and id. Whoever takes one up finds it held. */
  readonly heldTabs = new Set<string>();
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

  /** The same for every daemon of this home, so that each can dismiss the kernels of the last; a page cannot guess it. */
  get disposeEventName(): string {
    const seed = `${this.home.root} ${readPairing(this.home)?.secret}`;
    return `pillion-${createHash("sha256").update(seed).digest("hex").slice(0, 24)}`;
  }

  log(message: string): void {
    console.error(`${new Date().toISOString()} ${this.scrubber.text(message)}`);
  }

  async close(): Promise<void> {
    await this.browsers.closeAll();
    this.#store?.close();
  }
}
