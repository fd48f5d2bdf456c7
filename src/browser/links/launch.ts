import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { Readable, Writable } from "node:stream";
import { abortable } from "../../primitives/deadline.ts";
import { MessageSplitter } from "../../primitives/message-splitter.ts";
import { ignore } from "../../primitives/trace.ts";
import { PillionError } from "../../protocol/errors.ts";
import { fullDiskError } from "../../store/disk.ts";
import type { Transport } from "./connection.ts";
import { DirectLink } from "./direct-link.ts";
import { forbidsPipe, launchAdvice, launchFlags } from "./launch-flags.ts";

export interface LaunchOptions {
  name: string;
  browserPath: string;
  profile: string;
  /** The profile is deleted when the browser ends. */
  throwaway: boolean;
  headless: boolean;
}

const EXIT_GRACE_MS = 5_000;

export function hasDisplay(): boolean {
  return process.platform !== "linux" || Boolean(process.env.DISPLAY || process.env.WAYLAND_DISPLAY);
}

function unavailable(reason: string, message: string, recovery: string): PillionError {
  return new PillionError("BROWSER_UNAVAILABLE", message, { reason, recovery, retryable: false });
}

export function noBrowser(): PillionError {
  return unavailable(
    "no_browser",
    "No Chrome, Edge or Chromium was found.",
    "Install one, or name it with `pillion config set browser_path <path>`.",
  );
}

/**
 * A new profile does not offer to save passwords. That bubble stays over the page, where the agent cannot see it, and
 * would keep a secret that the agent typed. The person can turn the offer on in the browser's settings.
 */
async function seedProfile(profile: string): Promise<void> {
  const folder = join(profile, "Default");
  const isNew = (await mkdir(folder, { recursive: true })) !== undefined;
  if (isNew) await writeFile(join(folder, "Preferences"), JSON.stringify({ credentials_enable_service: false }));
}

/** It retries, because a browser's child processes write to the profile for a moment after the browser has exited. */
export function removeProfile(profile: string): Promise<void> {
  return rm(profile, { recursive: true, force: true, maxRetries: 5 });
}

/** Starts a browser that is reached over a pipe, so that it opens no port and ends with the daemon. */
export async function launch(options: LaunchOptions, signal: AbortSignal): Promise<DirectLink> {
  const path = options.browserPath;
  await seedProfile(options.profile);
  const flags = launchFlags({ ...options, platform: process.platform, asRoot: process.getuid?.() === 0 });
  const child = spawn(path, flags, { stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"] });
  // A browser that crashes prints the cause first, and then its stack.
  let stderrHead = "";
  let stderrTail = "";
  child.stderr?.on("data", (chunk) => {
    stderrHead = (stderrHead + chunk).slice(0, 4_000);
    stderrTail = (stderrTail + chunk).slice(-600);
  });
  child.on("error", (error) => {
    stderrTail = error.message;
  });
  const ended = once(child, "exit")
    .catch(ignore)
    .then(() => (options.throwaway ? removeProfile(options.profile) : undefined))
    .catch(ignore);
  try {
    await once(child, "spawn");
    // Under a policy against the pipe, the browser says so and runs on without ever answering.
    child.stderr?.on("data", () => forbidsPipe(stderrHead) && child.kill());
    return await abortable(DirectLink.over(pipeTo(child, ended), "launch", options.name), signal);
  } catch (error) {
    const noSpace = fullDiskError(options.profile);
    await terminate(child, ended, () => child.kill());
    if (error instanceof PillionError && error.code !== "BROWSER_UNAVAILABLE") throw error;
    throw (
      noSpace ??
      unavailable(
        "launch_failed",
        `The browser at ${path} did not start: ${stderrTail.trim() || "it exited at once"}`,
        launchAdvice(stderrHead + stderrTail),
      )
    );
  }
}

function pipeTo(child: ChildProcess, ended: Promise<unknown>): Transport {
  const [, , , input, output] = child.stdio;
  if (!(input instanceof Writable) || !(output instanceof Readable)) throw new Error("The browser has no pipe.");
  input.on("error", ignore);
  output.on("error", ignore);
  return {
    send: (message) => input.write(`${message}\0`),
    listen(onMessage, onClose) {
      const splitter = new MessageSplitter("\0");
      output.setEncoding("utf8").once("close", onClose);
      output.on("data", (chunk: string) => {
        for (const message of splitter.push(chunk)) if (typeof message === "string") onMessage(message);
      });
    },
    // The browser shuts down in good order, saving its cookies, when the pipe closes.
    close: () => terminate(child, ended, () => input.end()),
  };
}

/** Asks the browser to exit, and kills it if it does not. */
async function terminate(child: ChildProcess, ended: Promise<unknown>, askToExit: () => void): Promise<void> {
  askToExit();
  const timer = setTimeout(() => child.kill("SIGKILL"), EXIT_GRACE_MS);
  await ended;
  clearTimeout(timer);
}
