import { buildSync } from "esbuild";
import type { Agent } from "../support/agent.ts";
import type { Fields, Json } from "../support/json.ts";
import { type Reply, succeeded } from "../support/mcp.ts";
import { LINKS, type Rig } from "../support/rig.ts";
import type { Site } from "../support/site.ts";

export const REVERSE = {
  links: process.env.PILLION_EVERY_LINK ? LINKS : (["extension"] as const),
  mcp: { args: ["js-reverse"] },
};

/** A client that has only the js-reverse server. */
export class Analyst {
  constructor(readonly agent: Agent) {}

  static async open(rig: Rig, htmlOrUrl: string, fields?: Fields): Promise<Analyst> {
    return new Analyst(await rig.open(htmlOrUrl, fields));
  }

  /** The data of a call that must succeed. */
  async js(tool: string, action: string, fields: Fields = {}): Promise<Json> {
    return succeeded(await this.agent.call(`js_${tool}`, { action, ...fields })).data;
  }

  async contextIds(): Promise<Fields> {
    const { context_id, observation_id } = succeeded(await this.agent.sync()).data;
    return { context_id, observation_id };
  }

  async run(script: string): Promise<Reply> {
    return succeeded(await this.agent.call("browser_execute_js", { script, ...(await this.contextIds()) }));
  }

  async hook(fields: Fields): Promise<Json> {
    return this.js("hooks", "add", { ...fields, ...(await this.contextIds()) });
  }

  break(fields: Fields): Promise<Json> {
    return this.js("debugger", "break", { context_id: this.agent.contextId, ...fields });
  }

  async reload(): Promise<Reply> {
    return succeeded(await this.agent.call("browser_navigate", { action: "reload", context_id: this.agent.contextId }));
  }
}

export function serveScript(site: Site, path: string, source: string): string {
  return site.route(path, (_, response) => void response.setHeader("content-type", "text/javascript").end(source));
}

const SIGNING_APP = `const SALT = ["pepper", location.protocol.length].join("-");

export function signRequest(payload, stamp) {
  const message = [payload, stamp, SALT].join("|");
  let hash = 7;
  for (const letter of message) hash = (hash * 31 + letter.charCodeAt(0)) >>> 0;
  return hash.toString(16);
}

async function placeOrder(item, accessToken) {
  const body = JSON.stringify({ item });
  const stamp = Date.now();
  const headers = { "x-stamp": stamp, "x-sign": signRequest(body, stamp), authorization: "Bearer " + accessToken };
  await fetch("/hit/order", { method: "POST", headers, body });
}

window.order = (item) => placeOrder(item, ["tok", "4f9a", "77c1", "e0b3"].join("_"));
window.order("first");
`;

export const TOKEN = "tok_4f9a_77c1_e0b3";

/** Serves a minified bundle that signs its requests, and returns its page and its map's address. */
export function signingApp(site: Site, mapUrl?: string): string {
  const { outputFiles } = buildSync({
    stdin: { contents: SIGNING_APP, sourcefile: "sign.js" },
    outfile: "app.js",
    bundle: true,
    minify: true,
    sourcemap: "external",
    write: false,
  });
  const [map, code] = outputFiles.map(({ text }) => text);
  serveScript(site, "/app.js.map", map!);
  return `<button>Sign</button><script src="${serveScript(site, "/app.js", code + (mapUrl ? `//# sourceMappingURL=${mapUrl}` : ""))}"></script>`;
}
