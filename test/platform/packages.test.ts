import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { unzipSync } from "fflate";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { ensureDependencies } from "../../scripts/setup/dependencies.mjs";
import { offlineBrowserPath } from "../support/browser-command.ts";
import { ANSWERS, doFormTask } from "../support/form-task.ts";
import { Chromium, execute, freePort, inRepo, Pillion, rig, Site, Teardown, until } from "../support/index.ts";
import { connectMcp, PillionMcp } from "../support/mcp.ts";

const teardown = new Teardown();
afterAll(() => teardown.close());

describe.runIf(process.env.PILLION_EVERY_LINK)("what can be published", { timeout: 120_000 }, () => {
  const release = teardown.tempFolder("release");
  const fileEndingIn = (ending: string) => join(release, readdirSync(release).find((name) => name.endsWith(ending))!);

  function unpack(ending: string): string {
    const folder = teardown.tempFolder("unpacked");
    for (const [name, bytes] of Object.entries(unzipSync(readFileSync(fileEndingIn(ending))))) {
      mkdirSync(dirname(join(folder, name)), { recursive: true });
      writeFileSync(join(folder, name), bytes);
    }
    return folder;
  }

  beforeAll(() => execute(process.execPath, [inRepo("scripts/package.mjs"), release]));

  test("the store's extension holds no key or secret, and each permission is justified", () => {
    const folder = unpack(".zip");
    const manifest = JSON.parse(readFileSync(join(folder, "manifest.json"), "utf8"));

    expect([manifest.key, readdirSync(folder).includes("pairing.json")]).toEqual([undefined, false]);
    expect(manifest.description.length).toBeLessThanOrEqual(132);
    for (const permission of [...manifest.permissions, ...manifest.host_permissions])
      expect(readFileSync(inRepo("docs/publishing.md"), "utf8")).toContain(`| \`${permission}\` |`);
  });

  test("it pairs by the right code, and by no wrong one, nor with a server or a page that imitates Pillion", async () => {
    const pillion = teardown.own(new Pillion());
    const site = teardown.own(await Site.start());
    const browser = teardown.own(await Chromium.start({ extension: unpack(".zip") }));
    const port = await freePort();
    const { code } = (await pillion.cli("setup", "--store", "--json", "--port", String(port))).json;
    let popup = await until(() => browser.popup());
    await until(() => popup.evaluate(`document.querySelector("#code").checkVisibility()`));
    const enter = async (typed: string): Promise<string> => {
      await popup.evaluate(`code.value = ${JSON.stringify(typed)}; document.querySelector("form").requestSubmit()`);
      return until(async () => (await popup.evaluate("outcome.textContent")).replace("Pairing…", ""));
    };

    expect(await enter(code.replace(/^./, (letter: string) => (letter === "A" ? "B" : "A")))).toContain("wrong");
    // This server has the extension's own message to go by, and sends it back.
    site.route("/pair", ({ body }, response) => void response.end(JSON.stringify(JSON.parse(body).sealed)));
    expect(await enter(code.replace(port, new URL(site.origin).port))).toContain("wrong");
    await popup.close();
    // Were a page's requests counted, these would use up the code.
    const page = await browser.openTab(site.page("<title>Pillion</title>"));
    const post = `fetch("http://127.0.0.1:${port}/pair", { method: "POST", mode: "no-cors", body: ${JSON.stringify(site.received[0]!.body)} })`;
    await page.evaluate(`Promise.all(Array.from({ length: 5 }, () => ${post})).then(() => {})`);
    expect(await page.evaluate("typeof chrome.runtime")).toBe("undefined");
    popup = await until(() => browser.popup());
    await until(() => popup.evaluate(`document.querySelector("#code").checkVisibility()`));
    expect(await popup.evaluate(`chrome.storage.local.get("pairing")`)).toEqual({});

    expect(await enter(code.toLowerCase())).toContain("Paired");
    await pillion.stopDaemon();
    const mcp = await pillion.mcp();
    expect(await doFormTask(mcp, site, { mode: "extension" })).toContain("Received signup");
    expect(site.hits("signup")).toEqual([ANSWERS]);
    expect((await pillion.cli("doctor", "--json")).json.checks.filter(({ ok }: { ok: boolean }) => !ok)).toEqual([]);
  });

  test("the desktop bundle is valid, and does the form task as its manifest starts it", async () => {
    const folder = unpack(".mcpb");
    ensureDependencies("test/clients");
    await execute(process.execPath, [
      inRepo("test/clients/node_modules/.bin/mcpb"),
      "validate",
      join(folder, "manifest.json"),
    ]);
    const { args } = JSON.parse(readFileSync(join(folder, "manifest.json"), "utf8")).server.mcp_config;
    const [bin, ...rest] = args.map((word: string) => word.replace(/\$\{__dirname\}/, folder));
    const bundled = await rig("launch", { bin });
    onTestFinished(() => bundled.close());

    expect(rest).toEqual(["mcp"]);
    await doFormTask(bundled.mcp, bundled.site, bundled.startFields);
    expect(bundled.site.hits("signup")).toEqual([ANSWERS]);
  });

  test("server.json names this version of the npm package, within the registry's limits", () => {
    const { name, version, mcpName } = JSON.parse(readFileSync(inRepo("package.json"), "utf8"));
    const entry = JSON.parse(readFileSync(fileEndingIn("server.json"), "utf8"));

    expect(entry).toMatchObject({ name: mcpName, version, packages: [{ identifier: name, version }] });
    expect(entry.name).toMatch(/^[a-zA-Z0-9.-]+\/[\w.-]+$/);
    expect(entry.description.length).toBeLessThanOrEqual(100);
  });

  test.runIf(process.platform === "linux")(
    "an ordinary user does the form task with the browser's sandbox on",
    async () => {
      const [installed, home] = [unpack(".mcpb"), teardown.tempFolder("user")];
      const site = teardown.own(await Site.start());
      const env = { HOME: home, PATH: process.env.PATH!, PILLION_BROWSER: offlineBrowserPath(home) };
      const asRoot = process.getuid?.() === 0;
      if (asRoot) await execute("chown", ["-R", "65534:65534", installed, home]);
      const command = asRoot ? "setpriv" : "env";
      const cli = [
        ...(asRoot ? ["--reuid=65534", "--regid=65534", "--clear-groups"] : []),
        process.execPath,
        join(installed, "dist/cli.cjs"),
      ];
      teardown.defer(() => execute(command, [...cli, "daemon", "stop"], { env }));
      const mcp = teardown.own(
        new PillionMcp(await connectMcp({ command, args: [...cli, "mcp"], cwd: home, env }, "current")),
      );

      await doFormTask(mcp, site, { mode: "launch", headless: true });

      expect(site.hits("signup")).toEqual([ANSWERS]);
      const { stdout } = await execute("ps", ["-eww", "-o", "pid=,args="]);
      const renderers = stdout.split("\n").filter((line) => line.includes("--type=renderer") && line.includes(home));
      expect(renderers).not.toEqual([]);
      for (const line of renderers) {
        const status = readFileSync(`/proc/${Number.parseInt(line, 10)}/status`, "utf8");
        // A sandboxed renderer is no root, has a process namespace of its own, and has its system calls filtered.
        expect(status).toMatch(/^Uid:\t[1-9].*^NSpid:\t\d+\t\d+.*^Seccomp:\t2/ms);
      }
    },
  );
});
