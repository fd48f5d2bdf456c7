import { renameSync } from "node:fs";
import { rename } from "node:fs/promises";
import { beforeEach, expect, test, vi } from "vitest";
import { renameWithRetry, renameWithRetrySync } from "./rename.ts";

vi.mock("node:fs");
vi.mock("node:fs/promises");

function inUse(): never {
  throw Object.assign(new Error("A virus scanner has the file open."), { code: "EPERM" });
}

beforeEach(() => {
  vi.mocked(rename).mockReset().mockImplementationOnce(inUse).mockImplementationOnce(inUse);
  vi.mocked(renameSync).mockReset().mockImplementationOnce(inUse).mockImplementationOnce(inUse);
});

test("on Windows a rename outlasts a program that has the file open for a moment", async () => {
  await renameWithRetry("a", "b", "win32");
  renameWithRetrySync("a", "b", "win32");

  expect(rename).toHaveBeenCalledTimes(3);
  expect(renameSync).toHaveBeenCalledTimes(3);
});

test("elsewhere that error is final", async () => {
  await expect(renameWithRetry("a", "b", "darwin")).rejects.toThrow("virus");
  expect(() => renameWithRetrySync("a", "b", "linux")).toThrow("virus");
});
