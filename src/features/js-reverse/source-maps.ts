import type { TraceMap } from "@jridgewell/trace-mapping";
import { browserStream } from "../../browser/page/capture.ts";
import type { Page } from "../../browser/page/page.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import { REVERSE } from "../../protocol/limits.ts";
import type { Sites } from "../../store/sites.ts";
import type { Script } from "./scripts.ts";
import { type Position, Text } from "./text.ts";

type Libraries = typeof import("./libraries.ts");

const FETCH_MS = 5_000;

/** A script's source map, in Pillion's positions. */
export class SourceMap {
  /** The original files that the map holds the text of. */
  readonly files: string[];
  readonly #map: TraceMap;
  readonly #libraries: Libraries;
  readonly #texts = new Map<string, Text>();

  constructor(json: string, libraries: Libraries) {
    this.#libraries = libraries;
    this.#map = new libraries.AnyMap(json.replace(/^\)\]\}'.*/, ""));
    const { sources, sourcesContent } = this.#map;
    this.files = sources.flatMap((file, index) => (file && typeof sourcesContent?.[index] === "string" ? file : []));
  }

  text(file: string): Text | undefined {
    const content = this.#map.sourcesContent?.[this.#map.sources.indexOf(file)];
    if (typeof content === "string" && !this.#texts.has(file)) this.#texts.set(file, new Text(content));
    return this.#texts.get(file);
  }

  /** `name` is what the identifier that starts just there was called. */
  original({ line, column }: Position): (Position & { file: string; name: string | undefined }) | undefined {
    const segment = this.#libraries.traceSegment(this.#map, line - 1, column - 1);
    if (!segment || segment.length === 1) return undefined;
    const name = segment.length === 5 && segment[0] === column - 1 ? this.#map.names[segment[4]] : undefined;
    return { file: this.#map.sources[segment[1]] ?? "", line: segment[2] + 1, column: segment[3] + 1, name };
  }

  generated(source: string, { line, column }: Position): Position | undefined {
    const { generatedPositionFor, LEAST_UPPER_BOUND: bias } = this.#libraries;
    const needle = { source, line, column: column - 1 };
    const after = generatedPositionFor(this.#map, { ...needle, bias });
    const found = after.line === null ? generatedPositionFor(this.#map, needle) : after;
    return found.line === null ? undefined : { line: found.line, column: found.column + 1 };
  }
}

const loaded = new WeakMap<Script, Promise<SourceMap | string>>();

/** The script's map, or why it cannot be had; undefined if the script names none. */
export async function sourceMapOf(script: Script, page: Page, sites: Sites): Promise<SourceMap | string | undefined> {
  const { sourceMapURL, embedderName } = script.parsed;
  if (!sourceMapURL) return undefined;
  const base = embedderName && URL.canParse(embedderName) ? embedderName : script.documentUrl;
  if (!URL.canParse(sourceMapURL, base)) return "its address is not valid";
  const { href, protocol } = new URL(sourceMapURL, base);
  if (protocol !== "data:" && !(/^https?:$/.test(protocol) && sites.allows(href))) return "its site is not allowed";
  if (sites.restricted && page.blocker && protocol !== "data:" && !loaded.has(script))
    return "with site lists, it is fetched only while the page runs";
  const download = async (deadline: Deadline): Promise<string> => {
    if (protocol === "data:") return (await fetch(href)).text();
    return sites.restricted ? withoutRedirects(page, href, deadline) : throughBrowser(page, href, deadline);
  };
  const load = async (): Promise<SourceMap | string> => {
    const json = await Deadline.within(FETCH_MS, download).catch(ignore);
    if (json === undefined) return "it could not be fetched";
    const libraries = await import("./libraries.ts");
    try {
      return new SourceMap(json, libraries);
    } catch {
      return "it is not a valid source map";
    }
  };
  const map = loaded.get(script) ?? load();
  loaded.set(script, map);
  return map;
}

/** As the browser's own tools do it: with the page's cookies and network, and while the page is paused too. */
async function throughBrowser({ root, frames }: Page, url: string, deadline: Deadline): Promise<string> {
  const options = { disableCache: false, includeCredentials: true };
  const { resource } = await root.send("Network.loadNetworkResource", { frameId: frames.main.id, url, options });
  if (!resource.stream) throw new Error("The browser did not get the map.");
  const pieces: Buffer[] = [];
  let bytes = 0;
  for await (const piece of browserStream(root, resource.stream, deadline)) {
    bytes += piece.length;
    if (bytes > REVERSE.sourceMapBytes) throw new Error("The map is too large.");
    pieces.push(piece);
  }
  return Buffer.concat(pieces).toString();
}

/** The browser's loader follows redirects unseen, which could lead to a denied site. */
async function withoutRedirects({ frames }: Page, url: string, deadline: Deadline): Promise<string> {
  const main = await frames.mainDocument(deadline);
  const { result } = await main.session.send("Runtime.callFunctionOn", {
    functionDeclaration: 'async(url,max)=>(await(await fetch(url,{redirect:"error"})).text()).slice(0,max)',
    uniqueContextId: main.world.uniqueId,
    arguments: [{ value: url }, { value: REVERSE.sourceMapBytes }],
    awaitPromise: true,
  });
  if (typeof result.value !== "string") throw new Error("The page did not get the map.");
  return result.value;
}
