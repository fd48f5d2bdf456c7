import type { PictureApi } from "../../contract/pictures.ts";
import { endPose, maskFrames, pose } from "../read/pose.ts";
import { liftBox, visibleBoxOf } from "./boxes.ts";
import { pick } from "./captures.ts";

export const pictureApi: PictureApi = { pose, maskFrames, endPose, visibleBoxOf, liftBox, pick };
