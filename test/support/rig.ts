import { Agent } from "./agent.ts";
import { offlineBrowserPath } from "./browser-command.ts";
import { Chromium, type ChromiumOptions } from "./chromium.ts";
import { Display } from "./display.ts";
import type { Fields } from "./json.ts";
import { type PillionMcp, type Reply, succeeded } from "./mcp.ts";
import { Person } from "./person.ts";
import { type CliResult, type McpOptions, Pillion, type PillionOptions } from "./pillion.ts";
import { Site } from "./site.ts";
import type { Target } from "./target.ts";
import { Teardown } from "./teardown.ts";
import { until } from "./until.ts";

export const LINKS = ["launch", "cdp", "extension"] as const;
export type Link = (typeof LINKS)[number];

export interface RigOptions extends PillionOptions {
  /** Shows the browser on a private display, where `rig.person` can use it. */
  headed?: boolean;
  /** Settings for config.json. */
  config?: Fields;
  mcp?: McpOptions;
  /** More flags for the browser of a `cdp` or `extension` rig. */
  flags?: string[];
}

interface Parts {
  site: Site;
  pillion: Pillion;
  mcp: PillionMcp;
  browser: Chromium;
  person: Person;
  extensionDir: string;
}

/** All that a test needs on one link: a site, Pillion behind the official MCP client, and a browser. */
export class Rig {
  readonly #teardown = new Teardown();
  readonly #parts: Partial<Parts> = {};
  readonly #agents: Agent[] = [];

  constructor(
    readonly link: Link,
    private readonly options: RigOptions = {},
  ) {}

  start(): Promise<this> {
    return this.#teardown.guard(async () => {
      const { headed, bin, env, config, mcp } = this.options;
      const display = headed ? this.#teardown.own(await Display.start()) : undefined;
      this.#parts.person = display && new Person(display);
      this.#parts.site = this.#teardown.own(await Site.start());
      const browserPath = offlineBrowserPath(this.#teardown.tempFolder("bin"));
      this.#parts.pillion = this.#teardown.own(new Pillion({ bin, env: { ...display?.env, ...env } }));
      this.pillion.configure({ browser_path: browserPath, ...config });

      if (this.link === "extension") this.#parts.extensionDir = await this.pillion.setUpExtension();
      if (this.link !== "launch") this.#parts.browser = await this.startBrowser();
      this.#parts.mcp = await this.pillion.mcp(mcp);
      if (this.link === "extension") await this.#extensionConnected();
      return this;
    });
  }

  get site(): Site {
    return this.#part("site");
  }

  get pillion(): Pillion {
    return this.#part("pillion");
  }

  get mcp(): PillionMcp {
    return this.#part("mcp");
  }

  /** The test's own connection to the browser. A `launch` rig has none, as its browser is Pillion's own. */
  get browser(): Chromium {
    return this.#part("browser");
  }

  /** Only a headed rig has one. */
  get person(): Person {
    return this.#part("person");
  }

  /** The fields that make `browser_session start` use this rig's browser. */
  get startFields(): Fields {
    if (this.link === "cdp") return { mode: "cdp", cdp_url: this.browser.httpUrl };
    return this.link === "launch" ? { mode: "launch", headless: !this.options.headed } : { mode: "extension" };
  }

  call(tool: string, args?: Fields): Promise<Reply> {
    return this.mcp.call(tool, args);
  }

  cli(...args: string[]): Promise<CliResult> {
    return this.pillion.cli(...args);
  }

  /** Starts a session at an address, or on a page of the rig's site with this HTML. */
  async open(htmlOrUrl: string, fields?: Fields): Promise<Agent> {
    const url = /^(https?|about):/.test(htmlOrUrl) ? htmlOrUrl : this.site.page(htmlOrUrl);
    const agent = await Agent.start(this.mcp, { ...this.startFields, url, ...fields });
    this.#agents.push(agent);
    return agent;
  }

  /** The agent's tab, through the test's own connection. */
  tabOf(agent: Agent): Promise<Target> {
    return this.browser.tab(agent.url);
  }

  /** Starts another browser with a profile of its own; on the `extension` link, with the same extension. */
  async startBrowser(options?: ChromiumOptions): Promise<Chromium> {
    const { person, extensionDir } = this.#parts;
    const defaults = { display: person?.display, extension: extensionDir, flags: this.options.flags };
    return this.#teardown.own(await Chromium.start({ ...defaults, ...options }));
  }

  /** Stops the sessions that `open` started, and clears the site's record. */
  async reset(): Promise<void> {
    await Promise.all(this.#agents.splice(0).map((agent) => agent.stop()));
    this.site.forget();
  }

  close(): Promise<void> {
    return this.#teardown.close();
  }

  #part<Name extends keyof Parts>(name: Name): Parts[Name] {
    const part: Parts[Name] | undefined = this.#parts[name];
    if (!part) throw new Error(`This ${this.link} rig has no ${name}, or has not started yet.`);
    return part;
  }

  async #extensionConnected(): Promise<void> {
    const agent = await until(() => Agent.start(this.mcp, this.startFields));
    succeeded(await agent.stop());
  }
}

/** A started rig, which the caller closes. Tests that can share one use `eachLink` or `useRig`. */
export function rig(link: Link, options?: RigOptions): Promise<Rig> {
  return new Rig(link, options).start();
}
