import { spawn } from "node:child_process";
import { closeSync, openSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Home } from "../store/home.ts";

const MAX_LOG_BYTES = 1024 * 1024;

/**
 * Some clients on Windows end their server with all its descendants, and the daemon also serves other clients. So a
 * process in between starts it and then exits. It stays just long enough to pass on the code of a failed start.
 */
const GO_BETWEEN = `
  require("node:child_process")
    .spawn(process.execPath, process.argv.slice(1), { detached: true, windowsHide: true, stdio: "inherit" })
    .once("exit", (code) => process.exit(code ?? 0))
    .unref();
  setTimeout(() => {}, 1500);`;

/** Node's arguments for starting the daemon in `script`. */
export function daemonArguments(script: string, platform: NodeJS.Platform): string[] {
  // Left to itself, the young generation of a busy daemon grows by some 40 MB that it never needs, and the old one gathers
  // as much garbage before it is collected.
  const direct = ["--max-semi-space-size=2", "--optimize-for-size", script];
  return platform === "win32" ? ["-e", GO_BETWEEN, "--", ...direct] : direct;
}

export function startDaemon(home: Home, onExit: (code: number | null) => void): void {
  const path = join(home.dir(), "daemon.log");
  const log = openSync(path, (statSync(path, { throwIfNoEntry: false })?.size ?? 0) > MAX_LOG_BYTES ? "w" : "a", 0o600);
  // A desktop client may run its servers inside itself, and its own program would then open another window.
  const node = process.versions.electron && !process.env.ELECTRON_RUN_AS_NODE ? "node" : process.execPath;
  spawn(node, daemonArguments(join(import.meta.dirname, "daemon.cjs"), process.platform), {
    cwd: home.root,
    // On Linux, each of Node's helper threads would keep a pool of freed memory, some 10 MB in all.
    env: { MALLOC_ARENA_MAX: "1", ...process.env, PILLION_HOME: home.root },
    detached: true,
    windowsHide: true,
    stdio: ["ignore", log, log],
  })
    .once("exit", onExit)
    .once("error", () => onExit(1))
    .unref();
  closeSync(log);
}
