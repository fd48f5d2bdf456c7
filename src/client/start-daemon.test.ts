import { spawn } from "node:child_process";
import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { connect, Socket } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { scratchFolder, scratchHome } from "../../test/store/scratch-home.ts";
import { DaemonSocket } from "./daemon-socket.ts";
import { daemonArguments } from "./start-daemon.ts";

vi.mock("node:net", { spy: true });

function startAsOnWindows(source: string) {
  const script = join(scratchFolder(), "daemon.cjs");
  writeFileSync(script, source);
  return spawn(process.execPath, daemonArguments(script, "win32"));
}

test("on Windows the daemon is left without a parent, so that ending a client's process tree spares it", async () => {
  const goBetween = startAsOnWindows("console.log(process.pid); setTimeout(() => {}, 20_000)");
  const exited = once(goBetween, "exit");
  const pid = Number.parseInt(String((await once(goBetween.stdout, "data"))[0]), 10);
  onTestFinished(() => void process.kill(pid));

  expect(await exited).toEqual([0, null]);
  expect(process.kill(pid, 0)).toBe(true);
}, 20_000);

test("a sandbox that refuses the socket is named, with the way out", async () => {
  vi.mocked(connect).mockImplementationOnce(() =>
    new Socket().destroy(Object.assign(new Error("connect EPERM"), { code: "EPERM" })),
  );

  await expect(DaemonSocket.reachOrStart(scratchHome(), "cli")).rejects.toMatchObject({
    code: "BROWSER_UNAVAILABLE",
    facts: { reason: "sandboxed", recovery: expect.stringContaining("MCP server") },
  });
});
