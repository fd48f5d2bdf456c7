import { createHash } from "node:crypto";
import { readdir } from "node:fs/promises";
import { EventEmitter } from "eventemitter3";
import type { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { advice, field } from "../../protocol/advice.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import type { ConfigFile } from "../../store/config.ts";
import { upgradeExtension } from "../../store/extension-files.ts";
import type { Home } from "../../store/home.ts";
import { readPairing, type StoredPairing } from "../../store/pairing.ts";
import type { BrowserSpec } from "../../store/session-file.ts";
import { confinedFolderOf, confinedFolders } from "../../store/system-folders.ts";
import { CDP_LINK_NAME, connectTo } from "./endpoint.ts";
import { ExtensionHub } from "./extension-hub.ts";
import { findBrowser } from "./find-browser.ts";
import { hasDisplay, launch, noBrowser, removeProfile } from "./launch.ts";
import { connectionLost, type Link } from "./link.ts";

type DirectSpec = Exclude<BrowserSpec, { mode: "extension" }>;

/** A launch or connection that calls share. It has no time limit of its own: each call waits as long as it may. */
interface SharedLink {
  link: Promise<Link>;
  waitingCalls: number;
  /** Whether any call has received the link. */
  used: boolean;
  cancel: AbortController;
}

/** Finds, starts and shares the links to browsers. */
export class Browsers extends EventEmitter<{ link: [link: Link] }> {
  /** The names of the browsers that have ever connected through the extension. */
  readonly pairedNames: Set<string>;
  readonly #home: Home;
  readonly #config: ConfigFile;
  readonly #direct = new Map<string, SharedLink>();
  /** A profile can be opened again only once its last browser has exited. */
  readonly #closing = new Map<string, Promise<void>>();
  /** The latest link of each paired browser. One that has closed stays, so that the person's modes go on counting. */
  readonly #extensions = new Map<string, Link>();
  #hub: ExtensionHub | undefined;
  #upgraded: Promise<void> | undefined;

  constructor(home: Home, config: ConfigFile, pairedNames: string[]) {
    super();
    this.#home = home;
    this.#config = config;
    this.pairedNames = new Set(pairedNames);
  }

  /** Listens for the extension if `pillion setup` has been run, on the port and secret that it wrote last. */
  async hub(): Promise<ExtensionHub | undefined> {
    // An extension that finds a daemon looks for new files first, so they must be in place before the daemon listens.
    this.#upgraded ??= upgradeExtension(this.#home).catch(ignore);
    await this.#upgraded;
    const pairing = readPairing(this.#home);
    const settingsOf = (each: StoredPairing | undefined): string => [each?.port, each?.secret, each?.key].join();
    if (settingsOf(pairing) !== settingsOf(this.#hub?.pairing)) {
      const old = this.#hub;
      this.#hub =
        pairing &&
        new ExtensionHub(this.#home, pairing, (link) => {
          this.pairedNames.add(link.name);
          this.#extensions.set(link.name, link);
          this.emit("link", link);
        });
      await old?.close();
    }
    await this.#hub?.listen();
    return this.#hub;
  }

  /** The extension links into the browser that this link reaches. A debugging port reaches all of its profiles. */
  extensionsIn(link: Link | undefined): Link[] {
    if (link?.mode !== "cdp") return link?.mode === "extension" ? [link] : [];
    return [...this.#extensions.values()].filter(({ workerIds }) =>
      [...workerIds].some((id) => link.workerIds.has(id)),
    );
  }

  async open(spec: BrowserSpec, deadline: Deadline): Promise<Link> {
    if (spec.mode === "extension") {
      const hub = await this.hub();
      if (hub) return hub.choose(spec.name, [...this.pairedNames], deadline);
      throw new PillionError("BROWSER_UNAVAILABLE", "The extension has not been set up.", {
        reason: "not_set_up",
        retryable: false,
        recovery: advice`Ask the operator to run \`pillion setup\`, or start with ${field("mode")} launch.`,
      });
    }
    const link = await this.#share(spec, deadline);
    if (spec.mode === "launch" && spec.headless !== undefined && spec.headless !== link.headless) {
      throw invalid(
        "headless",
        `Pillion's profile is open in a ${link.headless ? "headless" : "headed"} browser: leave out headless, or use profile throwaway.`,
      );
    }
    return link;
  }

  async #share(spec: DirectSpec, deadline: Deadline): Promise<Link> {
    const key = keyOf(spec);
    const shared = this.#direct.get(key) ?? this.#startSharing(key, spec);
    shared.waitingCalls++;
    try {
      const link = await deadline.race(shared.link);
      shared.used = true;
      return link;
    } finally {
      // Once every call has given up, no session would ever close the browser.
      if (--shared.waitingCalls === 0 && !shared.used && this.#direct.get(key) === shared) void this.#close(key);
    }
  }

  #startSharing(key: string, spec: DirectSpec): SharedLink {
    const cancel = new AbortController();
    const shared = { link: this.#openDirect(key, spec, cancel.signal), waitingCalls: 0, used: false, cancel };
    const forget = (): boolean => this.#direct.get(key) === shared && this.#direct.delete(key);
    this.#direct.set(key, shared);
    shared.link.then((link) => this.emit("link", link.once("closed", forget)), forget);
    return shared;
  }

  async #openDirect(key: string, spec: DirectSpec, signal: AbortSignal): Promise<Link> {
    await this.#closing.get(key);
    signal.throwIfAborted();
    if (spec.mode === "cdp") return connectTo(spec, signal);
    const browserPath = this.#config.current().browser_path ?? findBrowser();
    if (!browserPath) throw noBrowser();
    const confined = confinedFolderOf(browserPath);
    const home = confined ? this.#home.within(confined) : this.#home;
    const options = {
      name: key,
      browserPath,
      profile: home.dir("profiles", spec.throwaway ?? "default"),
      throwaway: Boolean(spec.throwaway),
      headless: spec.headless ?? !hasDisplay(),
    };
    return Object.assign(await launch(options, signal), { staging: confined && home.dir("downloads") });
  }

  /** A throwaway profile is deleted when its browser exits, which a daemon that was killed could not do. */
  async removeAbandonedProfiles(): Promise<void> {
    const homes = [this.#home, ...confinedFolders().map((folder) => this.#home.within(folder))];
    await Promise.all(homes.map((home) => this.#removeAbandonedIn(home)));
  }

  async #removeAbandonedIn(home: Home): Promise<void> {
    const names = (await readdir(home.path("profiles")).catch(ignore)) ?? [];
    const removals = names.map((throwaway) => {
      const key = keyOf({ mode: "launch", throwaway });
      if (!throwaway.startsWith("throwaway-") || this.#direct.has(key)) return undefined;
      return this.#closing.get(key) ?? this.#trackClosing(key, removeProfile(home.path("profiles", throwaway)));
    });
    await Promise.all(removals);
  }

  /** Whether a browser that ends with the daemon is running. */
  get ownsBrowser(): boolean {
    return [...this.#direct.keys()].some((key) => key.startsWith("launch"));
  }

  /** Ends a launched browser or a connection to an endpoint. */
  async close(spec: BrowserSpec): Promise<void> {
    await this.#close(keyOf(spec));
  }

  async #close(key: string): Promise<void> {
    const shared = this.#direct.get(key);
    if (!shared) return;
    this.#direct.delete(key);
    shared.cancel.abort(connectionLost());
    await this.#trackClosing(
      key,
      shared.link.then((link) => link.close()),
    );
  }

  async #trackClosing(key: string, work: Promise<void>): Promise<void> {
    const closing = work.catch(ignore);
    this.#closing.set(key, closing);
    await closing;
    if (this.#closing.get(key) === closing) this.#closing.delete(key);
  }

  async closeAll(): Promise<void> {
    await Promise.all([
      this.#hub?.close(),
      ...[...this.#direct.keys()].map((key) => this.#close(key)),
      ...this.#closing.values(),
    ]);
  }
}

/** The `name` of the link that reaches this browser. With a tab id, it identifies a tab. */
export function nameOf(spec: BrowserSpec): string | undefined {
  if (spec.mode === "extension") return spec.name;
  return spec.mode === "cdp" ? CDP_LINK_NAME : keyOf(spec);
}

/** The same for all sessions that share a link. */
export function keyOf(spec: BrowserSpec): string {
  if (spec.mode === "extension") return `extension ${spec.name}`;
  if (spec.mode === "launch") return spec.throwaway ? `launch-${spec.throwaway}` : "launch";
  return `cdp ${createHash("sha256")
    .update(JSON.stringify([spec.url, spec.headers, spec.connection]))
    .digest("hex")
    .slice(0, 16)}`;
}
