import * as z from "zod";
import { path, target } from "../../core/gate/fields.ts";
import { defineTool, only } from "../../core/gate/operation.ts";
import { invalid } from "../../protocol/errors.ts";
import { saverFor } from "../files/saving.ts";
import { sitterFor } from "./masking.ts";
import { printed } from "./pdf.ts";
import { screenshot } from "./screenshot.ts";

type Format = "png" | "jpeg" | "pdf";

export interface ScreenshotData {
  width?: number;
  height?: number;
  capture_id?: string | undefined;
  view?: string | undefined;
  /** The size of a PDF. */
  bytes?: number;
}

const ENDINGS: Record<string, Format> = { png: "png", jpg: "jpeg", jpeg: "jpeg", pdf: "pdf" };

export const screenshotTool = defineTool({
  name: "browser_screenshot",
  description:
    "Picture of the viewport, target, clip (CSS px) or full_page; secrets masked. annotate draws refs. output saves it full size instead.",
  effect: "manages",
  servers: ["browser"],
  fields: {
    target: target.optional(),
    clip: z
      .strictObject({ x: z.number(), y: z.number(), width: z.number().min(1), height: z.number().min(1) })
      .optional(),
    full_page: z.boolean().optional(),
    annotate: z.boolean().optional(),
    format: z.enum(["png", "jpeg", "pdf"]).optional(),
    output: path.optional(),
    overwrite: z.boolean().optional(),
  },
  verbs: [{ name: "screenshot", summary: "Take a picture of the page, or print it to PDF", positional: ["[output]"] }],
  async run(args, call): Promise<ScreenshotData> {
    const { target, clip, full_page: fullPage, annotate, output } = args;
    const format = formatOf(args.format, output);
    if (format === "pdf") only(args, "A PDF", ["format", "full_page", "output", "overwrite"]);
    if (target !== undefined && (clip || fullPage))
      throw invalid("target", "target goes with neither clip nor full_page.");
    const save = await saverFor(call, args);
    const fullSize = output !== undefined;
    const sitter = await sitterFor(call);
    if (format === "pdf") {
      const { path, bytes } = await save("page.pdf", printed(sitter));
      call.artifacts.push({ kind: "file", mime_type: "application/pdf", path });
      return { bytes };
    }
    const picture = await screenshot(sitter, { format, target, clip, fullPage, annotate, fullSize });
    const { bytes, base64, width, height, captureId, view } = picture;
    const { path } = await save(`screenshot.${format}`, bytes);
    call.artifacts.push({ kind: "image", mime_type: `image/${format}`, path, ...(!fullSize && { data: base64 }) });
    return { width, height, capture_id: captureId, view };
  },
});

function formatOf(asked: Format | undefined, output = ""): Format {
  const named = ENDINGS[/\.(png|jpe?g|pdf)$/.exec(output.toLowerCase())?.[1] ?? ""];
  if (asked && named && asked !== named)
    throw invalid("format", `format is ${asked}, but output names a ${named} file.`);
  return asked ?? named ?? "png";
}
