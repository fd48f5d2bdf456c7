import source from "built:plain-click";
import type { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import type { PageDocument } from "./document.ts";

/**
 * Hides from the main document the key that keeps a new tab behind the person's, for the click stamped `pageStamp`.
 * Returns the function that ends this, or undefined if the page does not allow it.
 */
export async function hideModifier(
  document: PageDocument,
  pageStamp: number,
  deadline: Deadline,
): Promise<(() => void) | undefined> {
  const { session } = document;
  const expression = `(()=>{let undo;const request={pageStamp:${pageStamp},answer(given){undo=given}};${source}\nreturn undo})()`;
  if (!document.attached) return undefined;
  const { result, exceptionDetails } = await document.whileResponsive(
    () => session.send("Runtime.evaluate", { expression, silent: true }),
    deadline,
  );
  const { objectId } = result;
  if (exceptionDetails || !objectId) return undefined;
  return () => {
    session.send("Runtime.callFunctionOn", { objectId, functionDeclaration: "function(){this()}" }).catch(ignore);
    session.send("Runtime.releaseObject", { objectId }).catch(ignore);
  };
}
