import { FileRoots } from "../../store/file-roots.ts";
import type { Call } from "../call.ts";

/** Where this caller's files may come from and go to. */
export function fileRoots({ runtime, client }: Call): FileRoots {
  return new FileRoots(runtime.config.current().file_roots, client.cwd, runtime.home.root);
}
