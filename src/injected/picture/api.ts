import type { ScreenshotApi } from "../../protocol/screenshots.ts";
import { maskFrame, pose, restoreAfterScreenshot } from "../read/pose.ts";
import { boxToParentFrame, visibleBoxOf } from "./boxes.ts";
import { pick } from "./captures.ts";

export const pictureApi: ScreenshotApi = {
  prepareForScreenshot: pose,
  maskFrame,
  restoreAfterScreenshot,
  visibleBoxOf,
  boxToParentFrame,
  pick,
};
