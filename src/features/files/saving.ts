import { buffer } from "node:stream/consumers";
import type { Call } from "../../core/gate/call-context.ts";
import { FileRoots } from "../../store/file-roots.ts";
import type { Saved } from "../../store/output-file.ts";

export interface Destination {
  output?: string | undefined;
  overwrite?: boolean | undefined;
}

/** `name` is for the run; a file has its own. */
export type Save = (name: string, content: string | Uint8Array | AsyncIterable<Uint8Array>) => Promise<Saved>;

/** Where this caller's files may come from and go to. */
export function fileRoots({ runtime, client }: Call): FileRoots {
  return new FileRoots(runtime.config.current().file_roots, client.cwd, runtime.home.root);
}

/** Checks `output` before the work is done, and gives the way to save there, or without one in the session's run. */
export async function saverFor(call: Call, { output, overwrite }: Destination): Promise<Save> {
  const file = output === undefined ? undefined : await fileRoots(call).output(output, overwrite);
  return async (wanted, content) => {
    if (file) return file.write(content);
    const whole = typeof content === "string" || content instanceof Uint8Array ? content : await buffer(content);
    const { name, ...saved } = call.session.run.saveArtifact(wanted, whole);
    call.stored.push(name);
    return saved;
  };
}
