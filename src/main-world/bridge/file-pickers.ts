/**
 * The pickers of the File System Access API cannot be answered over CDP. For the agent, opening becomes an ordinary file
 * chooser and saving an ordinary download, which `upload` and `download` know how to deal with.
 */

type WriteCommand = { type: "write" | "seek" | "truncate"; data?: BlobPart; position?: number; size?: number };

const REVOKE_AFTER_MS = 60_000;

export function openByInput({ multiple = false }: { multiple?: boolean } = {}): Promise<object[]> {
  const input = Object.assign(document.createElement("input"), { type: "file", multiple });
  return new Promise((resolve, reject) => {
    input.onchange = () => resolve([...(input.files ?? [])].map(handleOf));
    input.oncancel = () => reject(new DOMException("The user aborted a request.", "AbortError"));
    input.click();
  });
}

export async function saveByDownload({ suggestedName }: { suggestedName?: string } = {}): Promise<object> {
  return handleOf(new File([], suggestedName || "download"));
}

/** Whatever the page writes to the handle is downloaded, so a file that was uploaded is never changed. */
function handleOf(initial: File): object {
  let file = initial;
  const save = (content: Blob): void => {
    file = new File([content], file.name, { type: file.type });
    const href = URL.createObjectURL(file);
    Object.assign(document.createElement("a"), { href, download: file.name }).click();
    setTimeout(() => URL.revokeObjectURL(href), REVOKE_AFTER_MS);
  };
  const handle = {
    kind: "file",
    name: file.name,
    getFile: async () => file,
    createWritable: async ({ keepExistingData = false } = {}) =>
      writableFor(keepExistingData ? file : new Blob(), save),
    isSameEntry: async (other: unknown): Promise<boolean> => other === handle,
    queryPermission: async () => "granted",
    requestPermission: async () => "granted",
  };
  return Object.setPrototypeOf(handle, FileSystemFileHandle.prototype);
}

function writableFor(initial: Blob, save: (content: Blob) => void): WritableStream {
  let content = initial;
  let cursor = 0;
  const upTo = (size: number): BlobPart[] => [content.slice(0, size), new Uint8Array(Math.max(0, size - content.size))];
  const apply = (chunk: BlobPart | WriteCommand): void => {
    const isCommand = typeof chunk === "object" && !(chunk instanceof Blob) && "type" in chunk;
    const {
      type,
      data = "",
      position = cursor,
      size = 0,
    }: WriteCommand = isCommand ? chunk : { type: "write", data: chunk };
    const written = new Blob(type === "write" ? [data] : []);
    cursor = type === "truncate" ? Math.min(cursor, size) : position + written.size;
    if (type === "write") content = new Blob([...upTo(position), written, content.slice(cursor)]);
    else if (type === "truncate") content = new Blob(upTo(size));
  };
  return Object.assign(new WritableStream({ write: apply, close: () => save(content) }), {
    write: async (chunk: BlobPart | WriteCommand) => apply(chunk),
    seek: async (position: number) => apply({ type: "seek", position }),
    truncate: async (size: number) => apply({ type: "truncate", size }),
  });
}
