import type { Protocol } from "devtools-protocol";
import type { Deadline } from "../../primitives/deadline.ts";
import { ignore } from "../../primitives/trace.ts";
import type { Box } from "../../protocol/kernel.ts";
import type { CdpSession } from "../cdp.ts";
import type { Page } from "./page.ts";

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

export interface CaptureOptions {
  format: "png" | "jpeg";
  quality?: number;
  /** In CSS pixels from the corner of the page. Without it, the viewport is captured as it is. */
  clip?: (Box & { scale: number; beyondViewport: boolean }) | undefined;
}

/** Resolves to the image in base64. */
export async function captureScreenshot({ root }: Page, { format, quality, clip }: CaptureOptions): Promise<string> {
  const request: Protocol.Page.CaptureScreenshotRequest = { format, quality, optimizeForSpeed: true };
  if (clip) {
    // The browser measures a clip before the page's zoom.
    const { zoom = 1 } = (await root.send("Page.getLayoutMetrics")).cssVisualViewport;
    const { x, y, width, height, scale, beyondViewport } = clip;
    request.clip = {
      x: x * zoom,
      y: y * zoom,
      width: Math.max(1, width * zoom),
      height: Math.max(1, height * zoom),
      scale,
    };
    request.captureBeyondViewport = beyondViewport;
  }
  return (await root.send("Page.captureScreenshot", request)).data;
}

/** Resolves once the page has been printed, to the PDF in pieces. */
export async function printToPdf({ root }: Page, deadline: Deadline): Promise<AsyncGenerator<Buffer>> {
  // A tagged PDF carries the accessibility tree, and with it the values of masked fields.
  const options = { printBackground: true, generateTaggedPDF: false, transferMode: "ReturnAsStream" } as const;
  const { stream = "" } = await root.send("Page.printToPDF", options);
  return browserStream(root, stream, deadline);
}
