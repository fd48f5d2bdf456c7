import * as z from "zod";
import type { PageDocument } from "../../browser/page/document.ts";
import { clip } from "../../primitives/text.ts";
import type { Inspection } from "./inspection.ts";

const entriesSchema = z.array(z.tuple([z.string(), z.string()]));

/** One document for each site in the tab that the agent may read. */
function documentsOf({ context }: Inspection): PageDocument[] {
  return context.documents.filter(({ frame }) => /^https?:/.test(frame.url));
}

/** The cookies that the tab's own documents are sent with. Any of them may be a session's, so no value shows. */
export async function cookiesOf(inspection: Inspection): Promise<{ name: string }[]> {
  const urls = documentsOf(inspection).map(({ frame }) => frame.url);
  if (urls.length === 0) return [];
  const { cookies } = await inspection.page.root.send("Network.getCookies", { urls });
  return cookies.map(({ name, value, domain, path, expires, httpOnly, secure, sameSite }) => ({
    name,
    value: inspection.redactor.secret(value),
    domain,
    path,
    ...(expires > 0 && { expires: new Date(expires * 1_000).toISOString() }),
    http_only: httpOnly,
    secure,
    same_site: sameSite,
  }));
}

export async function webStorageOf(
  inspection: Inspection,
  area: "local" | "session",
  maxChars: number,
): Promise<{ origin: string; name: string; value: string }[]> {
  const { context, redactor, inspector } = inspection;
  const byOrigin = new Map(documentsOf(inspection).map((document) => [new URL(document.frame.url).origin, document]));
  const read = async ([origin, document]: [string, PageDocument]) => {
    const { result } = await document.whileResponsive(
      () =>
        document.session.send("Runtime.evaluate", {
          expression: `Object.entries(${area}Storage)`,
          uniqueContextId: document.world.uniqueId,
          returnByValue: true,
        }),
      context.deadline,
    );
    // A sandboxed frame has no storage, and throws.
    return (entriesSchema.safeParse(result.value).data ?? []).map(([name, value]) => ({ origin, name, value }));
  };
  const entries = (await Promise.all([...byOrigin].map(read))).flat();
  for (const { name, value } of entries) inspector.credentials.learnField(name, value);
  return entries.map(({ origin, name, value }) => ({
    origin,
    name: clip(redactor.text(name), 200),
    value: clip(String(redactor.named(name, value)), maxChars),
  }));
}
