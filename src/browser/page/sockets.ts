import type { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import type { CdpSession } from "../cdp.ts";
import type { PageDocument } from "./document.ts";
import type { Page } from "./page.ts";

const OBJECT_GROUP = "pillion-sockets";
/** The prototypes of subclasses are found too, and reading their state throws. */
const HAS_OPEN_ONE = `function () {
  return this.some((socket) => { try { return socket.readyState <= 1; } catch { return false; } });
}`;

/** Knows which documents have a WebSocket, whose messages no debugger can hold back. */
export class Sockets {
  readonly #page: Page;
  #answers = new WeakMap<PageDocument, boolean>();

  constructor(page: Page) {
    this.#page = page;
    const listen = (session: CdpSession): undefined => {
      session.on("Network.webSocketCreated", () => {
        for (const document of page.frames.documents) {
          // A worker's socket may serve any frame. Of the frames of one process, each is asked again.
          if (session.kind === "worker") this.#answers.set(document, true);
          else if (document.session === session) this.#answers.delete(document);
        }
      });
    };
    page.targets.each(listen).catch(ignore);
  }

  forget(): void {
    this.#answers = new WeakMap();
  }

  /** A document that cannot be asked is taken to have one. */
  async existIn(document: PageDocument, deadline: Deadline): Promise<boolean> {
    const known = this.#answers.get(document);
    if (known !== undefined) return known;
    const found = await document.whileResponsive(
      () => search(document).catch((error) => ignore(error) ?? true),
      deadline,
    );
    if (!this.#page.fallback.active) this.#answers.set(document, found);
    return found;
  }
}

/** A socket that was opened before the debugger came has sent no event, so the page's heap is searched. */
async function search({ session, frame }: PageDocument): Promise<boolean> {
  const objectGroup = OBJECT_GROUP;
  try {
    const { result } = await session.send("Runtime.evaluate", {
      expression: "WebSocket.prototype",
      uniqueContextId: frame.pageWorld ?? "",
      objectGroup,
    });
    const prototypeObjectId = result.objectId ?? "";
    const { objects } = await session.send("Runtime.queryObjects", { prototypeObjectId, objectGroup });
    const call = { objectId: objects.objectId ?? "", functionDeclaration: HAS_OPEN_ONE };
    return (await session.send("Runtime.callFunctionOn", call)).result.value !== false;
  } finally {
    session.send("Runtime.releaseObjectGroup", { objectGroup }).catch(ignore);
  }
}
