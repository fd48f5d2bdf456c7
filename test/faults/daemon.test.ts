import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { bundleProgram } from "../store/programs.ts";
import { onSmallDisk, scratchFolder } from "../store/scratch-home.ts";
import {
  CdpProxy,
  execute,
  expectRefusal,
  isRunning,
  rig as startRig,
  succeeded,
  until,
  useRig,
} from "../support/index.ts";

const PAY = `<button onclick="hit('paid')">Pay</button>`;

describe("a daemon in trouble", () => {
  const rig = useRig("cdp");

  test.skipIf(process.platform === "win32")("frozen, it holds up no caller, and does nothing late", async () => {
    const proxy = await CdpProxy.start(rig.browser.wsUrl);
    const [unread, begun] = [await rig.open(PAY), await rig.open(PAY, proxy.startFields)];
    const pid = (await rig.pillion.daemonPid())!;
    onTestFinished(() => void process.kill(pid, "SIGCONT"));

    // One click is under way when the daemon freezes, one has been sent to it, and one cannot even connect.
    const firstCommand = proxy.holdNext(({ method }) => method.startsWith("Runtime."));
    const underWay = begun.click("button", { timeout_ms: 1_000 });
    await Promise.race([firstCommand.arrived, underWay]);
    process.kill(pid, "SIGSTOP");
    firstCommand.release();
    const fields = { action: "click", target: "button", session: unread.session, timeout_ms: 100 };
    const [midway, sent, read, unsent] = await Promise.all([
      underWay,
      unread.click("button", { timeout_ms: 100 }),
      unread.call("browser_extract", { timeout_ms: 100 }),
      rig.cli("call", "browser_interact", JSON.stringify({ ...fields, context_id: unread.contextId })),
    ]);
    process.kill(pid, "SIGCONT");

    for (const reply of [midway, sent]) expectRefusal(reply, "TIMEOUT", "timeout_ms", "unknown");
    for (const reply of [read, unsent.json]) expectRefusal(reply, "TIMEOUT", "timeout_ms", "none");
    for (const agent of [unread, begun]) succeeded(await agent.sync());
    succeeded(await unread.click("button"));
    await rig.site.waitFor("paid");
    expect(proxy.commands.filter(({ method }) => method === "Input.dispatchMouseEvent")).toEqual([]);
    expect(rig.site.hits("paid")).toHaveLength(1);
    await begun.stop();
    await proxy.close();
  });

  test.each([
    ["browser_session", "start"],
    ["browser_tab_lifecycle", "create"],
  ])("killed while %s %s loads an address, its effect is unknown", async (tool, action) => {
    const { session } = await rig.open("about:blank");
    const pid = (await rig.pillion.daemonPid())!;
    const url = rig.site.route(`/confirm-${action}`, () => process.kill(pid, "SIGKILL") && "Confirmed");

    const reply = await rig.call(tool, { action, url, ...(action === "start" ? rig.startFields : { session }) });
    expectRefusal(reply, "BROWSER_UNAVAILABLE", "daemon_lost", "unknown");
    expect(reply.error.retryable).toBe(false);
  });

  test("on a full disk it names the cause, goes on answering, and recovers", async ({ skip }) => {
    const folder = scratchFolder();
    skip(spawnSync("unshare", onSmallDisk(folder, "true")).status !== 0, "needs Linux user namespaces");

    const program = [process.execPath, bundleProgram("full-disk-session"), rig.pillion.bin, rig.browser.httpUrl];
    const { stdout } = await execute("unshare", onSmallDisk(folder, ...program));
    const { whileFull, config, afterwards } = JSON.parse(stdout);
    for (const reply of whileFull) expect(reply.ok).toBe(true);
    expect(whileFull.at(-1).warnings).toEqual([expect.stringContaining("The disk is full")]);
    expect(config).toMatchObject({ refusal: { details: { reason: "disk_full" } }, deny_sites: ["bank.test"] });
    expect(afterwards).toEqual({ storedSessions: whileFull.length + 1 });
  });
});

test("a launch outlasts its first caller's timeout, and a killed daemon's throwaway profile is removed", async () => {
  const rig = await startRig("launch");
  onTestFinished(() => rig.close());
  const start = (fields = {}) => rig.call("browser_session", { action: "start", ...rig.startFields, ...fields });
  const throwaways = () => readdirSync(join(rig.pillion.home, "profiles")).filter((name) => name !== "default");
  await rig.call("browser_session", { action: "list" });

  const [hurried, patient] = await Promise.all([start({ timeout_ms: 20 }), start()]);
  expect(hurried.error.code).toBe("TIMEOUT");
  succeeded(patient);

  // A launch that nobody waits for any more is given up.
  expect((await start({ profile: "throwaway", timeout_ms: 20 })).error.code).toBe("TIMEOUT");
  await until(() => throwaways().length === 0);

  succeeded(await start({ profile: "throwaway" }));
  await rig.cli("runtime", "prune");
  expect(throwaways()).toHaveLength(1);
  const pid = (await rig.pillion.daemonPid())!;
  process.kill(pid, "SIGKILL");
  await until(() => !isRunning(pid));
  // The browser that the daemon left may write to its profile until it has exited.
  await until(async () => (await rig.cli("runtime", "prune")) && throwaways().length === 0);
});
