import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { WebSocket, WebSocketServer } from "ws";
import type { Fields, Json } from "./json.ts";
import { until } from "./until.ts";

export interface CdpCommand {
  id: number;
  method: string;
  params?: Json;
  sessionId?: string;
}

/** A method's name, or a test of the whole command. */
export type CommandFilter = string | ((command: CdpCommand) => boolean);

/** Resolves to whether the browser gets the command. If it does not, the sender gets an error. */
type Handler = () => Promise<boolean>;

function matches(filter: CommandFilter, command: CdpCommand): boolean {
  return typeof filter === "string" ? command.method === filter : filter(command);
}

/** Stands between Pillion and a test's browser. It records every command, and can fail or delay chosen ones. */
export class CdpProxy {
  /** The commands that Pillion has sent, oldest first. */
  readonly commands: CdpCommand[] = [];
  readonly #server = new WebSocketServer({ port: 0, host: "127.0.0.1" });
  #rules: { filter: CommandFilter; handle: Handler }[] = [];

  /** For example `await CdpProxy.start(rig.browser.wsUrl)`, and then `rig.open(html, proxy.startFields)`. */
  static async start(browserWsUrl: string): Promise<CdpProxy> {
    const proxy = new CdpProxy();
    proxy.#server.on("connection", (client) => proxy.#serve(client, browserWsUrl));
    await once(proxy.#server, "listening");
    return proxy;
  }

  get url(): string {
    return `ws://127.0.0.1:${(this.#server.address() as AddressInfo).port}/`;
  }

  /** The fields that make `browser_session start` connect through this proxy. */
  get startFields(): Fields {
    return { mode: "cdp", cdp_url: this.url };
  }

  /** Answers the next matching command with an error, and keeps it from the browser. */
  failNext(filter: CommandFilter): void {
    this.#rules.push({ filter, handle: async () => false });
  }

  /** Delays the next matching command until `release` is called. `arrived` resolves once it is waiting. */
  holdNext(filter: CommandFilter): { arrived: Promise<void>; release(): void } {
    let release = (): void => undefined;
    const released = new Promise<boolean>((resolve) => (release = () => resolve(true)));
    const arrived = new Promise<void>((resolve) => {
      const handle = (): Promise<boolean> => {
        resolve();
        return released;
      };
      this.#rules.push({ filter, handle });
    });
    return { arrived, release };
  }

  /** The first matching command on record, once there is one. */
  waitFor(filter: CommandFilter): Promise<CdpCommand> {
    return until(() => this.commands.find((command) => matches(filter, command)));
  }

  /** Clears the record, and drops the rules that no command has matched. */
  reset(): void {
    this.commands.length = 0;
    this.#rules = [];
  }

  async close(): Promise<void> {
    for (const client of this.#server.clients) client.terminate();
    await new Promise((resolve) => this.#server.close(resolve));
  }

  #serve(client: WebSocket, browserWsUrl: string): void {
    const browser = new WebSocket(browserWsUrl, { perMessageDeflate: false });
    const opened = new Promise((resolve) => browser.once("open", resolve));
    browser.on("message", (data) => client.send(String(data)));
    browser.on("error", () => client.terminate()).on("close", () => client.terminate());
    client.on("error", () => browser.terminate()).on("close", () => browser.terminate());
    client.on("message", async (data) => {
      const command: CdpCommand = JSON.parse(String(data));
      this.commands.push(command);
      const rule = this.#rules.find(({ filter }) => matches(filter, command));
      this.#rules = this.#rules.filter((each) => each !== rule);
      await opened;
      if (!rule || (await rule.handle())) return browser.send(String(data));
      const { id, sessionId } = command;
      client.send(JSON.stringify({ id, sessionId, error: { code: -32000, message: "The test failed this command." } }));
    });
  }
}
