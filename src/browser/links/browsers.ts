import { createHash } from "node:crypto";
import { EventEmitter } from "eventemitter3";
import type { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import type { ConfigFile } from "../../store/config.ts";
import type { Home } from "../../store/home.ts";
import { readPairing } from "../../store/pairing.ts";
import type { BrowserSpec } from "../../store/session-file.ts";
import { connectTo, endpointName } from "./endpoint.ts";
import { ExtensionHub } from "./extension-hub.ts";
import { hasDisplay, launch } from "./launch.ts";
import type { Link } from "./link.ts";

/** Finds, starts and shares the links to browsers. */
export class Browsers extends EventEmitter<{ link: [link: Link] }> {
  /** The names of the browsers that have ever connected through the extension. */
  readonly known: Set<string>;
  readonly #home: Home;
  readonly #config: ConfigFile;
  readonly #direct = new Map<string, Promise<Link>>();
  /** A profile can be opened again only once its last browser has exited. */
  readonly #closing = new Map<string, Promise<void>>();
  #hub: ExtensionHub | undefined;

  constructor(home: Home, config: ConfigFile, known: string[]) {
    super();
    this.#home = home;
    this.#config = config;
    this.known = new Set(known);
  }

  /** Listens for the extension if `pillion setup` has been run, on the port and secret that it wrote last. */
  async hub(): Promise<ExtensionHub | undefined> {
    const pairing = readPairing(this.#home);
    if (JSON.stringify(pairing) !== JSON.stringify(this.#hub?.pairing)) {
      const old = this.#hub;
      this.#hub =
        pairing &&
        new ExtensionHub(pairing, (link) => {
          this.known.add(link.name);
          this.emit("link", link);
        });
      await old?.close();
    }
    await this.#hub?.listen();
    return this.#hub;
  }

  async open(spec: BrowserSpec, deadline: Deadline): Promise<Link> {
    if (spec.mode === "extension") {
      const hub = await this.hub();
      if (hub) return hub.choose(spec.name, [...this.known], deadline);
      throw new PillionError("BROWSER_UNAVAILABLE", "The extension has not been set up.", {
        reason: "not_set_up",
        retryable: false,
        recovery: "Ask the operator to run `pillion setup`, or start with mode launch.",
      });
    }
    const key = keyOf(spec);
    const opening = this.#direct.get(key) ?? this.#openDirect(key, spec, deadline);
    const link = await deadline.race(opening);
    if (spec.mode === "launch" && spec.headless !== undefined && spec.headless !== link.headless) {
      throw invalid(
        "headless",
        `Pillion's profile is open in a ${link.headless ? "headless" : "headed"} browser: leave out headless, or use profile throwaway.`,
      );
    }
    return link;
  }

  #openDirect(key: string, spec: Exclude<BrowserSpec, { mode: "extension" }>, deadline: Deadline): Promise<Link> {
    const opening = (async (): Promise<Link> => {
      await this.#closing.get(key);
      if (spec.mode === "cdp") return connectTo(spec, deadline);
      const profile = this.#home.dir("profiles", spec.throwaway ?? "default");
      const { browser_path: browserPath } = this.#config.current();
      return launch(
        {
          name: key,
          browserPath,
          profile,
          throwaway: Boolean(spec.throwaway),
          headless: spec.headless ?? !hasDisplay(),
        },
        deadline,
      );
    })();
    const forget = (): boolean => this.#direct.get(key) === opening && this.#direct.delete(key);
    this.#direct.set(key, opening);
    opening.then((link) => this.emit("link", link.once("closed", forget)), forget);
    return opening;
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
    const opening = this.#direct.get(key);
    if (!opening) return;
    this.#direct.delete(key);
    const closing = opening.then((link) => link.close()).catch(ignore);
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

/** The `name` of the link that reaches this browser. */
export function nameOf(spec: BrowserSpec): string | undefined {
  if (spec.mode === "extension") return spec.name;
  return spec.mode === "cdp" ? endpointName(spec.url) : keyOf(spec);
}

/** The same for all sessions that share a link. */
export function keyOf(spec: BrowserSpec): string {
  if (spec.mode === "extension") return `extension ${spec.name}`;
  if (spec.mode === "launch") return spec.throwaway ? `launch-${spec.throwaway}` : "launch";
  return `cdp ${createHash("sha256")
    .update(JSON.stringify([spec.url, spec.headers]))
    .digest("hex")
    .slice(0, 16)}`;
}
