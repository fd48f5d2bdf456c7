import type { CdpSession } from "../../browser/cdp.ts";
import type { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";

const READ_BYTES = 1024 * 1024;

/** Reads a stream that the browser holds, and closes it however the reading ends. */
export async function* browserStream(session: CdpSession, handle: string, deadline: Deadline): AsyncGenerator<Buffer> {
  try {
    for (let ended = false; !ended; ) {
      const { data, base64Encoded, eof } = await deadline.race(session.send("IO.read", { handle, size: READ_BYTES }));
      ended = eof;
      yield Buffer.from(data, base64Encoded ? "base64" : "utf8");
    }
  } finally {
    session.send("IO.close", { handle }).catch(ignore);
  }
}
