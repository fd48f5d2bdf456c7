import { spawn } from "node:child_process";
import { desktop } from "../../scripts/setup/extras.mjs";
import { endProcess, execute, waitForOutput } from "./processes.ts";
import { Teardown } from "./teardown.ts";
import { until } from "./until.ts";

export const hasDesktop = desktop.isPresent();

/** A private X display with a window manager, so that tests never touch the developer's own desktop. */
export class Display {
  /** Sends a program's windows to this display. */
  readonly env: Record<string, string>;

  private constructor(
    private readonly teardown: Teardown,
    number: string,
  ) {
    this.env = { DISPLAY: `:${number}`, WAYLAND_DISPLAY: "", XDG_SESSION_TYPE: "x11" };
  }

  static start(): Promise<Display> {
    const teardown = new Teardown();
    return teardown.guard(async () => {
      const args = ["-displayfd", "1", "-screen", "0", "1280x900x24", "-nolisten", "tcp", "-noreset"];
      const server = spawn("Xvfb", args, { stdio: ["ignore", "pipe", "ignore"] });
      teardown.defer(() => endProcess(server));
      const display = new Display(teardown, await waitForOutput(server, server.stdout, /^(\d+)$/));

      const manager = spawn("openbox", ["--sm-disable"], { env: { ...process.env, ...display.env }, stdio: "ignore" });
      teardown.defer(() => endProcess(manager));
      await until(() => display.run("xdotool", "get_num_desktops"));
      return display;
    });
  }

  /** Runs a program on this display, and returns what it printed. */
  async run(program: string, ...args: (string | number)[]): Promise<string> {
    // xdotool types characters beyond ASCII only in a UTF-8 locale.
    const env = { ...process.env, ...this.env, LC_ALL: "C.UTF-8" };
    return (await execute(program, args.map(String), { env })).stdout.trim();
  }

  /** Saves a screenshot of the whole display, the browser's own bars and dialogs included. */
  async screenshot(file: string): Promise<void> {
    await this.run("import", "-window", "root", file);
  }

  close(): Promise<void> {
    return this.teardown.close();
  }
}
