import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { ANSWERS, doFormTask } from "../support/form-task.ts";
import { execute, inRepo, rig, Teardown } from "../support/index.ts";

const teardown = new Teardown();
const source = teardown.tempFolder("source");
const npm = (cwd: string, ...args: string[]) =>
  execute("npm", [...args, "--prefer-offline", "--no-audit", "--no-fund"], {
    cwd,
    shell: process.platform === "win32",
  });

/** A repository of the working tree as it is, so that packing it rebuilds nothing that other tests are running. */
beforeAll(async () => {
  const { stdout } = await execute("git", ["ls-files", "--cached", "--others", "--exclude-standard", "-z"], {
    cwd: inRepo(),
  });
  for (const file of stdout.split("\0").filter(Boolean)) {
    mkdirSync(dirname(join(source, file)), { recursive: true });
    cpSync(inRepo(file), join(source, file));
  }
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test"];
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    [...identity, "commit", "-qm", "Source"],
  ])
    await execute("git", args, { cwd: source });
});
afterAll(() => teardown.close());

async function packed(): Promise<string> {
  cpSync(inRepo("dist"), join(source, "dist"), { recursive: true });
  await npm(source, "pkg", "delete", "scripts.prepare");
  return join(source, (await npm(source, "pack", "--silent")).stdout.trim());
}

test.each([
  ["a git URL", async () => `git+${pathToFileURL(source)}`],
  ["npm pack", packed],
])(
  "installed from %s, it does the form task and types its client",
  async (_from, spec) => {
    const project = teardown.tempFolder("project");
    writeFileSync(join(project, "package.json"), JSON.stringify({ type: "module" }));
    await npm(project, "install", await spec());
    const installed = await rig("launch", { bin: join(project, "node_modules/pillion/dist/cli.cjs") });
    onTestFinished(() => installed.close());

    expect(await doFormTask(installed.mcp, installed.site, installed.startFields)).toContain("Received signup");
    expect(installed.site.hits("signup")).toEqual([ANSWERS]);

    writeFileSync(
      join(project, "use.ts"),
      `import { connect } from "pillion";
    const client = await connect();
    const reply = await client.call("browser_session", { action: "sync" });
    export const context: string | undefined = reply.ok ? reply.data.context_id : reply.error.details.recovery;
    // @ts-expect-error
    await client.call("browser_interact", { contextId: "c" });
    // @ts-expect-error
    if (reply.ok) reply.data.contextId;`,
    );
    await execute(
      process.execPath,
      [
        inRepo("node_modules/typescript/bin/tsc"),
        "--noEmit",
        "--strict",
        "--skipLibCheck",
        "--module",
        "nodenext",
        "use.ts",
      ],
      { cwd: project },
    );
  },
  180_000,
);
