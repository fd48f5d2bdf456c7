import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Duplex } from "node:stream";
import type { Protocol } from "devtools-protocol";
import { browserPath, OFFLINE_FLAGS } from "./browser-command.ts";
import { Cdp } from "./cdp.ts";
import type { Display } from "./display.ts";
import { endProcess, waitForOutput } from "./processes.ts";
import { Target } from "./target.ts";
import { Teardown } from "./teardown.ts";
import { until, WAIT_LIMIT_MS } from "./until.ts";

export interface ChromiumOptions {
  /** Where to show the window. Without one the browser is headless. */
  display?: Display;
  /** The folder of an unpacked extension to load. */
  extension?: string;
  /** A profile folder that outlives this browser. By default it gets a throwaway one. */
  profile?: string;
  flags?: string[];
}

/** It never offers to save a password, as that bubble would take the person's clicks, and keeps its own downloads. */
function throwawayProfile(teardown: Teardown): string {
  const profile = teardown.tempFolder("profile");
  const preferences = {
    credentials_enable_service: false,
    download: { default_directory: join(profile, "Downloads") },
  };
  mkdirSync(join(profile, "Default"));
  writeFileSync(join(profile, "Default/Preferences"), JSON.stringify(preferences));
  return profile;
}

/** Without animations, the debugging bar moves the page at once, and not while the person is clicking in it. */
const HEADED_FLAGS = ["--start-maximized", "--ozone-platform=x11", "--animation-duration-scale=0"];

function flagsFor({ display, flags = [] }: ChromiumOptions, profile: string): string[] {
  return [
    ...OFFLINE_FLAGS,
    ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
    ...(display ? HEADED_FLAGS : ["--headless", "--window-size=1280,900"]),
    "--enable-unsafe-extension-debugging",
    `--user-data-dir=${profile}`,
    "--no-first-run",
    "--no-default-browser-check",
    "--remote-debugging-port=0",
    // The browser exits when its pipe closes, so a killed test run leaves none behind.
    "--remote-debugging-pipe",
    ...flags,
    "about:blank",
  ];
}

/** Branded Chrome ignores `--load-extension`, and accepts this command only over the pipe. */
async function loadExtension(child: ChildProcess, path: string): Promise<string> {
  const [commands, replies] = child.stdio.slice(3) as [Duplex, Duplex];
  commands.write(`${JSON.stringify({ id: 1, method: "Extensions.loadUnpacked", params: { path } })}\0`);
  const [reply] = await once(replies, "data", { signal: AbortSignal.timeout(WAIT_LIMIT_MS) });
  const { result, error } = JSON.parse(String(reply).replace("\0", ""));
  if (error) throw new Error(`The extension in ${path} did not load: ${error.message}`);
  return result.id;
}

/** A browser that the test started, with a CDP connection that does not pass through Pillion. */
export class Chromium {
  private constructor(
    private readonly teardown: Teardown,
    readonly cdp: Cdp,
    readonly wsUrl: string,
    readonly extensionId: string | undefined,
    /** Where a throwaway profile saves its downloads. */
    readonly downloads: string,
    /** Loads an unpacked extension. By default it loads its own anew, as the Reload button does. */
    readonly loadExtension: (folder?: string) => Promise<string>,
  ) {}

  static start(options: ChromiumOptions = {}): Promise<Chromium> {
    const teardown = new Teardown();
    return teardown.guard(async () => {
      const profile = options.profile ?? throwawayProfile(teardown);
      const child = spawn(browserPath(), flagsFor(options, profile), {
        env: { ...process.env, ...options.display?.env },
        stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"],
      });
      teardown.defer(() => endProcess(child));
      const wsUrl = await waitForOutput(child, child.stderr, /DevTools listening on (ws:\S+)/);
      const cdp = teardown.own(await Cdp.connect(wsUrl));
      return new Chromium(
        teardown,
        cdp,
        wsUrl,
        options.extension && (await loadExtension(child, options.extension)),
        join(profile, "Downloads"),
        (folder = options.extension ?? "") => loadExtension(child, folder),
      );
    });
  }

  get httpUrl(): string {
    return `http://${new URL(this.wsUrl).host}`;
  }

  async tabs(): Promise<Protocol.Target.TargetInfo[]> {
    return (await this.#targets()).filter(({ type }) => type === "page");
  }

  /** The tab whose address starts with `url`, once there is one. */
  tab(url: string): Promise<Target> {
    return this.#target("page", url);
  }

  /** Opens a tab of the person's own, in front, and waits for it to load. */
  async openTab(url: string, { newWindow = false } = {}): Promise<Target> {
    const { targetId } = await this.cdp.send("Target.createTarget", { url: "about:blank", newWindow });
    const tab = new Target(this.cdp, targetId);
    await tab.goto(url);
    return tab;
  }

  /** The extension's service worker, once it runs. */
  async worker(): Promise<Target> {
    const worker = await this.#target("service_worker", this.#extensionOrigin);
    // A worker is listed a moment before it is given the extension APIs.
    await until(() => worker.evaluate("Boolean(globalThis.chrome?.runtime)"));
    return worker;
  }

  /** Opens the extension's popup, as its toolbar button does. */
  async popup(): Promise<Target> {
    const worker = await this.worker();
    await worker.evaluate("chrome.action.openPopup()");
    return this.tab(await worker.evaluate("chrome.action.getPopup({})"));
  }

  close(): Promise<void> {
    return this.teardown.close();
  }

  get #extensionOrigin(): string {
    if (!this.extensionId) throw new Error("This browser has no extension loaded.");
    return `chrome-extension://${this.extensionId}/`;
  }

  async #targets(): Promise<Protocol.Target.TargetInfo[]> {
    return (await this.cdp.send("Target.getTargets", {})).targetInfos;
  }

  async #target(type: string, url: string): Promise<Target> {
    const { targetId } = await until(async () => {
      const candidates = (await this.#targets()).filter((target) => target.type === type);
      const found = candidates.find((it) => it.url === url) ?? candidates.find((it) => it.url.startsWith(url));
      if (!found) throw new Error(`No ${type} is at ${url}, only at: ${candidates.map((it) => it.url).join(", ")}`);
      return found;
    });
    return new Target(this.cdp, targetId);
  }
}
