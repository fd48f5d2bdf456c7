export { pictureOfPdf, textOfFile } from "./reading.ts";
export { type FileContent, type FileSource, fileAt, fileInFrame, isFileLink, shownPdfs, withFile } from "./sources.ts";
