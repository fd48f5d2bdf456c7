import { realpath } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import type { CallContext } from "../../core/gate/call-context.ts";
import { ignore } from "../../primitives/trace.ts";
import { messageOf } from "../../protocol/errors.ts";
import { type OutputFile, type Saved, takeUnderFreeName } from "../../store/output-file.ts";
import { type Destination, fileRoots } from "./saving.ts";

/** Gives a finished download its place. Undefined if none will take it, and it must stay where it is. */
export type Place = (call: CallContext, finished: string, name: string) => Promise<Saved | undefined>;

/** Checks the output before anything is requested. In a folder, the file gets the name that the site gives it. */
export async function placeFor(call: CallContext, { output, overwrite = false }: Destination): Promise<Place> {
  const roots = fileRoots(call);
  const folder = await roots.folder(output);
  const named = folder === undefined ? await roots.output(output ?? "", overwrite) : undefined;
  return async ({ response }, finished, suggested) => {
    const name = basename(suggested).replace(/^\.+/, "") || "download";
    const wanted = named?.path ?? join(folder ?? "", name);
    const file = async (): Promise<OutputFile> => named ?? roots.output(wanted, overwrite);
    try {
      return await (await file()).take(finished);
    } catch (error) {
      // The link may have been good for one download only.
      const saved =
        (await takeUnderFreeName(wanted, finished).catch(ignore)) ??
        (await takeUnderFreeName(join(await realpath(dirname(finished)), name), finished).catch(ignore));
      response.warn(`The download is kept as ${saved?.path ?? finished}, because`, messageOf(error));
      return saved;
    }
  };
}
