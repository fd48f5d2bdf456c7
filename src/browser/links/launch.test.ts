import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../test/store/scratch-home.ts";
import { launch } from "./launch.ts";
import { launchFlags } from "./launch-flags.ts";

test.each([true, false])("on Windows the browser neither starts again nor signs in (headless: %s)", (headless) => {
  const flags = launchFlags({ platform: "win32", profile: "C:\\p", headless, asRoot: false });

  expect(flags).toEqual(
    expect.arrayContaining(["--do-not-de-elevate", "--edge-skip-compat-layer-relaunch", "--disable-sync"]),
  );
  expect(flags.filter((flag) => flag.startsWith("--disable-features"))).toEqual([
    expect.stringContaining("msForceBrowserSignIn"),
  ]);
  expect(flags).not.toContain("--no-sandbox");
});

test.skipIf(process.platform === "win32").each([
  ["echo 'DevTools remote debugging is disallowed by the system admin.' >&2; exec sleep 20", "RemoteDebuggingAllowed"],
  ["echo 'FATAL: No usable sandbox!' >&2; seq 1000 >&2; sleep 0.1", "installed browser"],
])("a browser that cannot be used gets the advice that fits (%#)", async (script, advice) => {
  const profile = scratchFolder();
  const browserPath = join(profile, "browser");
  writeFileSync(browserPath, `#!/bin/sh\n${script}\n`, { mode: 0o755 });

  await expect(
    launch({ name: "launch", browserPath, profile, throwaway: false, headless: true }, new AbortController().signal),
  ).rejects.toMatchObject({ facts: { reason: "launch_failed", recovery: expect.stringContaining(advice) } });
});
