import { buffer } from "node:stream/consumers";
import type { CallContext, SessionContext } from "../../core/gate/call-context.ts";
import { remoteClientOf } from "../../protocol/clients.ts";
import { FileRoots } from "../../store/file-roots.ts";
import type { Saved } from "../../store/output-file.ts";
import { remoteFiles } from "../../store/tokens.ts";

export interface Destination {
  output?: string | undefined;
  overwrite?: boolean | undefined;
}

/** `name` is for the run; a file has its own. */
export type Save = (name: string, content: string | Uint8Array | AsyncIterable<Uint8Array>) => Promise<Saved>;

/** Where this caller's files may come from and go to. */
export function fileRoots({ runtime, client }: CallContext): FileRoots {
  const remote = remoteClientOf(client.id);
  if (remote) return remoteFiles(runtime.home, remote);
  return new FileRoots(runtime.config.current().file_roots, client.cwd, runtime.home.root);
}

/** Checks `output` before the work is done, and gives the way to save there, or without one in the session's run. */
export async function saverFor(call: SessionContext, { output, overwrite }: Destination): Promise<Save> {
  const file = output === undefined ? undefined : await fileRoots(call).output(output, overwrite);
  return async (wanted, content) => {
    if (file) return file.write(content);
    const whole = typeof content === "string" || content instanceof Uint8Array ? content : await buffer(content);
    const { name, ...saved } = call.session.run.saveArtifact(wanted, whole);
    call.response.savedInRun.push(name);
    if (!remoteClientOf(call.client.id)) return saved;
    // A remote client can fetch only what is in its own folder.
    return (await fileRoots(call).output(`${call.session.id}-${name}`, true)).take(saved.path);
  };
}

const PROGRESS_EVERY_MS = 250;
const LEAST_PROGRESS = 0.04;

/** Tells the caller how far a transfer is. One that is over in a moment reports nothing. */
export function progressReporter({ client }: CallContext, message: string): (done: number, total: number) => void {
  let due = performance.now() + PROGRESS_EVERY_MS;
  let reported: number | undefined;
  return (done, total) => {
    const finishes = reported !== undefined && done === total;
    const hasAdvanced =
      performance.now() >= due && (reported === undefined || done - reported >= total * LEAST_PROGRESS);
    if (done === reported || !(hasAdvanced || finishes)) return;
    due = performance.now() + PROGRESS_EVERY_MS;
    reported = done;
    client.progress({ message, done, ...(total > 0 && { total }) });
  };
}
