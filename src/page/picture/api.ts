import type { PictureApi } from "../../contract/pictures.ts";
import { endPose, maskFrame, pose } from "../read/pose.ts";
import { liftBox, visibleBoxOf } from "./boxes.ts";
import { pick } from "./captures.ts";

export const pictureApi: PictureApi = { pose, maskFrame, endPose, visibleBoxOf, liftBox, pick };
