import {
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { FileRoots } from "./file-roots.ts";

let top: string;
let cwd: string;
let roots: FileRoots;

const DENIED = { code: "FORBIDDEN", facts: { reason: "path_denied" } };

beforeEach(() => {
  top = realpathSync.native(mkdtempSync(join(tmpdir(), "pillion-roots-")));
  cwd = join(top, "work");
  for (const folder of ["work/.git", "work/state", "work-other", "inbox"]) {
    mkdirSync(join(top, folder), { recursive: true });
    writeFileSync(join(top, folder, "a.txt"), folder);
  }
  symlinkSync(join(top, "work-other"), join(cwd, "out"), "junction");
  roots = new FileRoots([join(top, "inbox")], cwd, join(cwd, "state"));
});

afterEach(() => rmSync(top, { recursive: true }));

test.each(["../work-other/a.txt", "out/a.txt", "out/new/b.txt", ".git/a.txt", ".env", "state/a.txt"])(
  "refuses %s both ways",
  async (path) => {
    await expect(roots.source(path, "files")).rejects.toMatchObject(DENIED);
    await expect(roots.output(path, true)).rejects.toMatchObject(DENIED);
  },
);

test("names the command that adds a root", async () => {
  await expect(roots.source("out/a.txt", "files")).rejects.toMatchObject({
    facts: { recovery: expect.stringContaining(`pillion config add file_roots ${join(top, "work-other")}`) },
  });
});

test("takes a file from a configured root, but not from a working directory as wide as the home folder", async () => {
  expect(await roots.source("../inbox/a.txt", "files")).toMatchObject({ name: "a.txt", bytes: 5 });
  for (const wide of [homedir(), "/"])
    await expect(new FileRoots([], wide, top).output("pillion-test.txt")).rejects.toMatchObject(DENIED);
});

test("replaces a file only when asked, even one that appeared after the check", async () => {
  const output = await roots.output("new/b.txt");
  await (await roots.output("new/b.txt")).write("first");
  await expect(output.write("second")).rejects.toThrow("exists already");
  await expect(roots.output("new/b.txt")).rejects.toThrow("exists already");
  expect(readFileSync(output.path, "utf8")).toBe("first");
  await (await roots.output("new/b.txt", true)).write("third");
  expect(readFileSync(output.path, "utf8")).toBe("third");
});

test("leaves nothing of a file whose content fails part-way", async () => {
  async function* content(): AsyncGenerator<string> {
    yield "half";
    throw new Error("cut off");
  }
  await expect((await roots.output("new/b.txt")).write(content())).rejects.toThrow("cut off");
  expect(readdirSync(join(cwd, "new"))).toEqual([]);
});

test.skipIf(process.platform === "win32").each(["/", "/usr/bin"])(
  "a server that was started in %s saves in the first configured root, and never advises adding that folder",
  async (start) => {
    const started = new FileRoots([join(top, "inbox")], start, join(cwd, "state"));

    expect(await started.folder(undefined)).toBe(join(top, "inbox"));
    expect((await started.output("b.txt")).path).toBe(join(top, "inbox", "b.txt"));
    await expect(started.output(join(start, "b.txt"))).rejects.toMatchObject({
      facts: { reason: "path_denied", recovery: "Use a path under a file root." },
    });
  },
);

test("a remote client has its own folder and learns nothing of any other", async () => {
  const remote = new FileRoots([], cwd, undefined);

  await (await remote.output("b.txt")).write("own");
  for (const path of ["../inbox/a.txt", "../inbox/missing.txt", "out/a.txt", "~/a.txt", ".git/a.txt"])
    await expect(remote.source(path, "files")).rejects.toMatchObject({
      ...DENIED,
      message: expect.not.stringContaining(top),
    });
});
