import type { Fields } from "./json.ts";
import { type PillionMcp, type Reply, succeeded } from "./mcp.ts";
import { nodeIn, nodesIn } from "./view.ts";

type Caller = Pick<PillionMcp, "call">;

/**
 * Keeps what a model would keep between calls: its session, context ids and latest view. It takes them only from
 * replies, never syncs by itself and never retries. Any field given to a method overrides the remembered one.
 */
export class Agent {
  readonly session: string;
  contextId: string | undefined;
  observationId: string | undefined;
  view = "";
  tabId = "";
  url = "";

  private constructor(
    private readonly mcp: Caller,
    /** The reply to `browser_session start`. */
    readonly started: Reply,
  ) {
    this.session = started.data.session;
    this.#remember(started);
  }

  static async start(mcp: Caller, fields: Fields): Promise<Agent> {
    return new Agent(mcp, succeeded(await mcp.call("browser_session", { action: "start", ...fields })));
  }

  /** Calls any tool in this session, and returns the envelope whether it succeeded or not. */
  async call(tool: string, fields: Fields = {}): Promise<Reply> {
    return this.#remember(await this.mcp.call(tool, { session: this.session, ...fields }));
  }

  /** `browser_interact` with the remembered context. A refusal is returned, for the test to assert on. */
  act(fields: Fields): Promise<Reply> {
    return this.call("browser_interact", { context_id: this.contextId, ...fields });
  }

  click(target: string, fields?: Fields): Promise<Reply> {
    return this.act({ action: "click", target, ...fields });
  }

  fill(target: string, value: string, fields?: Fields): Promise<Reply> {
    return this.act({ action: "fill", target, value, ...fields });
  }

  goto(url: string, fields?: Fields): Promise<Reply> {
    return this.call("browser_navigate", { url, context_id: this.contextId, ...fields });
  }

  sync(fields?: Fields): Promise<Reply> {
    return this.call("browser_session", { action: "sync", ...fields });
  }

  /** The view from `browser_extract`, which must succeed. */
  async read(fields?: Fields): Promise<string> {
    return succeeded(await this.call("browser_extract", fields)).data.view;
  }

  stop(): Promise<Reply> {
    return this.call("browser_session", { action: "stop" });
  }

  /** The ref of the one node with this role and name in the latest view. */
  ref(role: string, name?: string | RegExp): string {
    return nodeIn(this.view, role, name).ref;
  }

  refs(role: string, name?: string | RegExp): string[] {
    return nodesIn(this.view, role, name).map((node) => node.ref);
  }

  #remember(reply: Reply): Reply {
    const facts = reply.data?.sync ?? reply.data;
    this.contextId = facts?.context_id ?? this.contextId;
    this.observationId = facts?.observation_id ?? this.observationId;
    this.view = facts?.view ?? this.view;
    this.tabId = reply.page?.tab_id ?? this.tabId;
    this.url = reply.page?.url ?? this.url;
    return reply;
  }
}
