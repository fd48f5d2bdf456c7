import { createHash } from "node:crypto";
import { chmodSync, mkdirSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";

/** Unix socket paths hold about 104 bytes on macOS and 108 on Linux. */
const MAX_SOCKET_PATH = 100;

export function expandTilde(path: string): string {
  return /^~(?:$|[\\/])/.test(path) ? join(homedir(), path.slice(1)) : path;
}

/** Creates a folder that only its owner can enter. */
export function privateDir(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  chmodSync(path, 0o700);
  return path;
}

/** Where everything that Pillion keeps lives. */
export class Home {
  readonly root: string;

  constructor(root: string = process.env.PILLION_HOME || "~/.pillion") {
    this.root = resolve(expandTilde(root));
  }

  path(...parts: string[]): string {
    return join(this.root, ...parts);
  }

  /** The path of a folder in the home, created if need be. */
  dir(...parts: string[]): string {
    privateDir(this.root);
    return privateDir(this.path(...parts));
  }

  /** This home's own place in a folder that a confined browser can open. */
  within(folder: string): Home {
    return new Home(join(folder, nameFor(this.root)));
  }

  get socket(): string {
    return socketPath(this.root, process.platform);
  }
}

function nameFor(root: string): string {
  return `pillion-${createHash("sha256").update(root).digest("hex").slice(0, 16)}`;
}

export function socketPath(root: string, platform: NodeJS.Platform): string {
  if (platform === "win32") return `\\\\.\\pipe\\${nameFor(root.toLowerCase())}`;
  const inHome = join(root, "daemon.sock");
  if (Buffer.byteLength(inHome) <= MAX_SOCKET_PATH) return inHome;
  // Not TMPDIR: MCP clients start their servers without it, and must find the same daemon as a shell does.
  return join(privateDir(`/tmp/pillion-${process.getuid?.()}`), nameFor(root));
}
