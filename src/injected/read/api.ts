import type { ReadingApi } from "../../protocol/reading.ts";
import { observe } from "../check/observation.ts";
import { ownerOf } from "../dom/frame-owners.ts";
import { provided } from "../modules.ts";
import { forgetChanges, takeChanges } from "./changes.ts";
import { content } from "./content.ts";
import { messages } from "./messages.ts";
import { describeNodes, selectorPath } from "./nodes.ts";
import { read } from "./reader.ts";

export const readingApi: ReadingApi = {
  read(request) {
    if (typeof request.from === "string" && !request.target && !request.query && !request.unseen) forgetChanges();
    return { ...read(request), ...(request.observe && { volatile: observe() }) };
  },
  content,
  nodes: (refs) => describeNodes(refs, provided("finder")),
  framePath(frameId) {
    const owner = ownerOf(frameId);
    return owner ? selectorPath(owner, provided("finder")) : [];
  },
  messages,
  changes: ({ maxChars }) => takeChanges(maxChars),
};
