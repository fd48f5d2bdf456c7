import { ignore } from "../../browser/deadline.ts";
import { type Sitter, whilePosed } from "./sitting.ts";

const READ_BYTES = 1024 * 1024;

/** The page as the browser would print it, in pieces. */
export async function* printed(sitter: Sitter): AsyncGenerator<Buffer> {
  const { tab, main, deadline } = sitter;
  const { root } = tab;
  // A tagged PDF carries the accessibility tree, and with it the values of masked fields.
  const options = { printBackground: true, generateTaggedPDF: false, transferMode: "ReturnAsStream" } as const;
  const { stream: handle = "" } = await whilePosed(sitter, { print: true }, () =>
    main.ask(() => root.send("Page.printToPDF", options), deadline),
  );
  try {
    for (let ended = false; !ended; ) {
      const { data, base64Encoded, eof } = await deadline.race(root.send("IO.read", { handle, size: READ_BYTES }));
      ended = eof;
      yield Buffer.from(data, base64Encoded ? "base64" : "utf8");
    }
  } finally {
    root.send("IO.close", { handle }).catch(ignore);
  }
}
