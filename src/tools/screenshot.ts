import { z } from "zod";
import { screenshot } from "../session/reading/screenshot.ts";
import { defineTool } from "./tool.ts";

export const screenshotTool = defineTool({
  name: "browser_screenshot",
  description: "A picture of the viewport.",
  effect: "reads",
  servers: ["browser"],
  fields: { format: z.enum(["png", "jpeg"]).optional() },
  verbs: [{ name: "screenshot", summary: "Take a picture of the page" }],
  async run({ format = "png" }, call) {
    const { data, width, height } = await screenshot(await call.task(), format, call.deadline);
    const { name, path } = call.session.run.saveArtifact(`screenshot.${format}`, Buffer.from(data, "base64"));
    call.stored.push(name);
    call.artifacts.push({ kind: "image", mime_type: `image/${format}`, path, data });
    return { width, height };
  },
});
