import * as z from "zod";
import { OUTPUT_FIELDS, pdfPage, target } from "../../core/gate/fields.ts";
import { defineOperation, defineTool } from "../../core/gate/operation.ts";
import { invalid } from "../../protocol/errors.ts";
import { fileInFrame, pictureOfPdf, shownPdfs } from "../documents/index.ts";
import { saverFor } from "../files/index.ts";
import { pdf, screenshot } from "./screenshot.ts";

type Format = "png" | "jpeg" | "pdf";

export interface ScreenshotData {
  width?: number;
  height?: number;
  capture_id?: string | undefined;
  view?: string | undefined;
  /** The size of a PDF. */
  bytes?: number;
  /** How many pages the PDF has of which one is shown. */
  pages?: number;
}

const ENDINGS: Record<string, Format> = { png: "png", jpg: "jpeg", jpeg: "jpeg", pdf: "pdf" };

const takeScreenshot = defineOperation({
  summary: "Take a screenshot of the page, or print it to PDF",
  fields: {
    target: target.optional().describe("only this node: a ref, words or CSS"),
    clip: z
      .strictObject({ x: z.number(), y: z.number(), width: z.number().min(1), height: z.number().min(1) })
      .optional()
      .describe(`only a part of the viewport, such as {"x":0,"y":0,"width":400,"height":300}`),
    full_page: z.boolean().optional().describe("the whole page"),
    annotate: z.boolean().optional().describe("draw each control's ref"),
    format: z.enum(["png", "jpeg", "pdf"]).optional().describe("by default, that of output, or else png"),
    page: pdfPage,
    ...OUTPUT_FIELDS,
  },
  access: "read_pixels",
  effect: "manages",
  shell: { name: "screenshot", positional: ["[output]"] },
  prepare(args) {
    const format = formatOf(args.format, args.output);
    const stray = (["target", "clip", "annotate"] as const).find(
      (name) => format === "pdf" && args[name] !== undefined,
    );
    if (stray) throw invalid(stray, `A PDF does not take ${stray}.`);
    if (args.page !== undefined && (format !== "png" || args.target !== undefined || args.clip || args.annotate))
      throw invalid("page", "A page of a PDF is shown whole, as a PNG.");
    if (args.target !== undefined && (args.clip || args.full_page))
      throw invalid("target", "target goes with neither clip nor full_page.");
    return { ...args, format };
  },
  async run(args, context): Promise<ScreenshotData> {
    const { format, target, clip, full_page: fullPage, annotate, output } = args;
    const { artifacts } = context.response;
    const save = await saverFor(context, args);
    const [shown] = shownPdfs(context);
    if (args.page !== undefined || (shown === context.page.frames.main && format === "png")) {
      if (!shown) throw invalid("page", "page is for a tab that shows a PDF.");
      const source = await fileInFrame(context.page, shown);
      const { png, width, height, count } = await pictureOfPdf(context, source, args.page ?? 1);
      const { path } = await save("page.png", png);
      const data = output === undefined && Buffer.from(png).toString("base64");
      artifacts.push({ kind: "image", mime_type: "image/png", path, ...(data && { data }) });
      return { width, height, pages: count };
    }
    if (format === "pdf") {
      const { path, bytes } = await save("page.pdf", pdf(context));
      artifacts.push({ kind: "file", mime_type: "application/pdf", path });
      return { bytes };
    }
    const fullSize = output !== undefined;
    const {
      format: taken,
      bytes,
      base64,
      width,
      height,
      captureId,
      view,
    } = await screenshot(context, {
      format,
      target,
      clip,
      fullPage,
      annotate,
      fullSize,
    });
    const { path } = await save(`screenshot.${taken}`, bytes);
    artifacts.push({ kind: "image", mime_type: `image/${taken}`, path, ...(!fullSize && { data: base64 }) });
    return { width, height, capture_id: captureId, view };
  },
});

export const screenshotTool = defineTool({
  name: "browser_screenshot",
  description:
    "Picture of the viewport, target, clip (CSS px) or full_page; secrets masked. annotate draws refs. output saves it full size instead.",
  servers: ["browser"],
  helpGroup: "Reading",
  operations: [takeScreenshot],
});

function formatOf(asked: Format | undefined, output = ""): Format {
  const named = ENDINGS[/\.(png|jpe?g|pdf)$/.exec(output.toLowerCase())?.[1] ?? ""];
  if (asked && named && asked !== named)
    throw invalid("format", `format is ${asked}, but output names a ${named} file.`);
  return asked ?? named ?? "png";
}
