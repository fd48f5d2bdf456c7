import { isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import { createReadStream } from "node:fs";
import { readdir, readFile, rm } from "node:fs/promises";
import type { IncomingMessage, ServerResponse } from "node:http";
import { relative } from "node:path";
import { unescape as unescapeUrl } from "node:querystring";
import { pipeline } from "node:stream/promises";
import type { Tool } from "@modelcontextprotocol/server";
import QuickLRU from "quick-lru";
import * as z from "zod";
import { ignore } from "../primitives/trace.ts";
import type { RemoteClient } from "../protocol/clients.ts";
import { compact, type Envelope, failure, success } from "../protocol/envelope.ts";
import { invalid, PillionError } from "../protocol/errors.ts";
import { DURATIONS, LIMITS } from "../protocol/limits.ts";
import type { Home } from "../store/home.ts";
import { remoteFiles, remoteFolder, tokenWithId } from "../store/tokens.ts";

/** How a client without a shared disk moves files in and out of its folder: in a tool call, or by plain HTTP. */

export const FILES_PATH = "/files/";

const ACTIONS = ["put", "get", "list", "delete"] as const;
const ENCODINGS = ["text", "base64"] as const;

export const FILES_TOOL: Tool = {
  name: "browser_files",
  description:
    "The browser is on another machine, where files and output name files in your folder. put: stores content as path, or without content gives a url for `curl -T file url`. get: gives a url for `curl -o file url`, or with encoding the content.",
  inputSchema: {
    type: "object",
    properties: {
      action: { type: "string", enum: [...ACTIONS] },
      path: { type: "string" },
      content: { type: "string" },
      encoding: { type: "string", enum: [...ENCODINGS] },
    },
    required: ["action"],
  },
  annotations: { readOnlyHint: false, destructiveHint: true, openWorldHint: true },
};

const argumentsSchema = z.strictObject({
  action: z.enum(ACTIONS),
  path: z.string().max(LIMITS.pathLength).nullish(),
  content: z.string().nullish(),
  encoding: z.enum([...ENCODINGS, ""]).nullish(),
});

export class RemoteFiles {
  readonly #home: Home;
  /** A model does not know its client's token, so its shell gets a link that is good for one file and one method. */
  readonly #links = new QuickLRU<string, { tokenId: string; method: string; pathname: string }>({
    maxSize: 1_000,
    maxAge: DURATIONS.fileLinkMs,
  });

  constructor(home: Home) {
    this.#home = home;
  }

  /** Answers a call of `browser_files`. `origin` is this server as the client reaches it. */
  call(client: RemoteClient, args: unknown, origin: string): Promise<Envelope> {
    return this.#run(client, args, origin).then(
      (data) => compact(success(data)),
      (thrown: unknown) => failure(PillionError.from(thrown)),
    );
  }

  async #run(client: RemoteClient, args: unknown, origin: string): Promise<object> {
    const { data, error } = argumentsSchema.safeParse(args);
    if (error) throw invalid("arguments", z.prettifyError(error));
    const { action, path, content, encoding } = data;
    const roots = remoteFiles(this.#home, client);
    const folder = remoteFolder(this.#home, client);
    if (action === "list") {
      const names = await readdir(folder, { recursive: true });
      const found = await Promise.all(names.map((name) => roots.source(name, "path").catch(ignore)));
      return { files: found.flatMap((file) => (file ? { path: relative(folder, file.path), bytes: file.bytes } : [])) };
    }
    if (!path) throw invalid("path", `${action} needs path.`);
    if (action === "put") {
      const file = await roots.output(path, true);
      const name = relative(folder, file.path);
      if (!content) return { path: name, url: this.#link(client, "PUT", name, origin) };
      return { path: name, bytes: (await file.write(encoding === "base64" ? fromBase64(content) : content)).bytes };
    }
    const file = await roots.source(path, "path");
    const name = relative(folder, file.path);
    if (action === "delete") return rm(file.path).then(() => ({ deleted: name }));
    if (!encoding) return { path: name, bytes: file.bytes, url: this.#link(client, "GET", name, origin) };
    if (file.bytes > LIMITS.inlineFileBytes)
      throw new PillionError("LIMIT_EXCEEDED", `A reply holds a file of at most ${LIMITS.inlineFileBytes} bytes.`, {
        reason: "encoding",
        recovery: "Leave out encoding, and fetch the url.",
      });
    const bytes = await readFile(file.path);
    return { path: name, bytes: file.bytes, content: encoding === "text" ? asText(bytes) : bytes.toString("base64") };
  }

  #link(client: RemoteClient, method: string, name: string, origin: string): string {
    const key = randomUUID();
    const url = new URL(`${FILES_PATH}${encodeURIComponent(name)}?key=${key}`, origin);
    this.#links.set(key, { tokenId: client.id, method, pathname: url.pathname });
    return url.href;
  }

  /** A link ends with its token. */
  clientWithLink({ searchParams, pathname }: URL, method: string | undefined): RemoteClient | undefined {
    const link = this.#links.get(searchParams.get("key") ?? "");
    return link && link.method === method && link.pathname === pathname
      ? tokenWithId(this.#home, link.tokenId)
      : undefined;
  }

  /** Serves `GET` and `PUT` of `/files/<name>`. */
  async transfer(client: RemoteClient, url: URL, request: IncomingMessage, response: ServerResponse): Promise<void> {
    const roots = remoteFiles(this.#home, client);
    const name = unescapeUrl(url.pathname.slice(FILES_PATH.length));
    if (request.method === "PUT") {
      const { bytes } = await (await roots.output(name, true)).write(withinUploadLimit(request));
      response.writeHead(201, { "content-type": "application/json" }).end(JSON.stringify({ path: name, bytes }));
    } else if (request.method === "GET") {
      const { path, bytes } = await roots.source(name, "path");
      // The file came from a web site, and must never run as a page of this origin.
      response.writeHead(200, {
        "content-type": "application/octet-stream",
        "content-disposition": "attachment",
        "x-content-type-options": "nosniff",
        "content-length": bytes,
      });
      await pipeline(createReadStream(path), response);
    } else response.writeHead(405, { allow: "GET, PUT" }).end();
  }
}

/** Node's decoder skips what it cannot read, which would store a damaged file. */
function fromBase64(content: string): Buffer {
  if (!/^[\w+/-]*=?=?$/.test(content.replace(/\s+/g, ""))) throw invalid("content", "content is not base64.");
  return Buffer.from(content, "base64");
}

function asText(bytes: Buffer): string {
  if (!isUtf8(bytes)) throw invalid("encoding", "The file is not UTF-8 text: ask for base64, or fetch its url.");
  return bytes.toString();
}

async function* withinUploadLimit(body: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of body) {
    bytes += chunk.length;
    if (bytes > LIMITS.uploadBytes)
      throw new PillionError("LIMIT_EXCEEDED", `A file has at most ${LIMITS.uploadBytes} bytes.`, { reason: "files" });
    yield chunk;
  }
}
