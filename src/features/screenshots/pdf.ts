import { browserStream } from "../files/browser-stream.ts";
import { type ScreenshotContext, whilePosed } from "./masking.ts";

/** The page as the browser would print it, in pieces. */
export async function* printed(sitter: ScreenshotContext): AsyncGenerator<Buffer> {
  const { page, main, deadline } = sitter;
  const { root } = page;
  // A tagged PDF carries the accessibility tree, and with it the values of masked fields.
  const options = { printBackground: true, generateTaggedPDF: false, transferMode: "ReturnAsStream" } as const;
  const { stream: handle = "" } = await whilePosed(sitter, { print: true }, () =>
    main.whileResponsive(() => root.send("Page.printToPDF", options), deadline),
  );
  yield* browserStream(root, handle, deadline);
}
