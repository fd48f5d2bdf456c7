import { download } from "./download.ts";
import { upload } from "./upload.ts";

/** The actions of `browser_interact` that this feature defines. */
export const FILE_ACTIONS = [upload, download] as const;

export { type Destination, fileRoots, saverFor } from "./saving.ts";
