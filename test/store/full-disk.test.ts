import { execFileSync, spawnSync } from "node:child_process";
import { expect, test } from "vitest";
import { bundleProgram } from "./programs.ts";
import { onSmallDisk, scratchFolder } from "./scratch-home.ts";

test("a full disk fails each write clearly and damages nothing", { timeout: 30_000 }, ({ skip }) => {
  const folder = scratchFolder();
  skip(spawnSync("unshare", onSmallDisk(folder, "true")).status !== 0, "needs Linux user namespaces");

  const command = onSmallDisk(folder, process.execPath, bundleProgram("disk-filler"));
  expect(JSON.parse(execFileSync("unshare", command, { encoding: "utf8" }))).toEqual({
    whileFull: {
      record: "disk_full",
      begin: "disk_full",
      artifact: "disk_full",
      finish: "disk_full",
      prepare: "disk_full",
      complete: "disk_full",
    },
    warnings: ["disk_full"],
    jobWhileFull: "interrupted",
    notes: ["before", "after"],
    artifacts: [],
    key: "new",
    runs: ["open"],
    problems: [],
  });
});
