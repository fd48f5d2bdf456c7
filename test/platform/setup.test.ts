import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { afterEach, describe, expect, test } from "vitest";
import { builtCli } from "../../scripts/setup/paths.mjs";
import { offlineBrowserPath } from "../support/browser-command.ts";
import { Agent, Chromium, freePort, Pillion, Site, succeeded, Teardown, until } from "../support/index.ts";
import { endProcess } from "../support/processes.ts";

const teardown = new Teardown();
afterEach(() => teardown.close());

/** A person with these folders in their home, and these shell scripts as their only programs besides the system's. */
function machineWith(folders: string[], programs: Record<string, string> = {}) {
  const [person, bin] = [teardown.tempFolder("person"), teardown.tempFolder("bin")];
  for (const folder of folders) mkdirSync(join(person, folder), { recursive: true });
  for (const [name, script] of Object.entries(programs))
    writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  const env = { HOME: person, XDG_CONFIG_HOME: "", PATH: [bin, "/usr/bin", "/bin"].join(delimiter) };
  return { person, bin, pillion: teardown.own(new Pillion({ env })) };
}

describe.runIf(process.platform === "linux")("setup", { timeout: 90_000 }, () => {
  test("registers only where it is told to, and under WSL names the folder as Windows does", async () => {
    const { person, pillion } = machineWith([".cursor", ".gemini"], {
      claude: `[ "$2" = add ] && echo "$@" > ~/added`,
      wslpath: `printf '%s' '\\\\wsl.localhost\\Ubuntu\\extension'`,
    });

    const { json } = await pillion.cli("setup", "--json", "--register", "claude,cursor");

    expect(json.extension_dir).toBe("\\\\wsl.localhost\\Ubuntu\\extension");
    expect(readFileSync(join(person, "added"), "utf8")).toMatch(/^mcp add --scope user pillion .* -- .*cli\.cjs mcp$/m);
    expect(JSON.parse(readFileSync(join(person, ".cursor/mcp.json"), "utf8"))).toEqual({
      mcpServers: { pillion: json.mcp_servers.pillion },
    });
    expect(() => readFileSync(join(person, ".gemini/settings.json"))).toThrow("ENOENT");
  });

  describe.runIf(process.env.PILLION_EVERY_LINK)("with a browser", () => {
    test("in a terminal it asks for each client, notices the browser and clicks", async () => {
      const { person, pillion } = machineWith([".cursor", ".gemini"]);
      const command = `'${process.execPath}' '${pillion.bin}' setup --port ${await freePort()}`;
      const terminal = spawn("script", ["--quiet", "--return", "--command", command, "/dev/null"], {
        env: pillion.env,
      });
      teardown.defer(() => endProcess(terminal));
      const exited = once(terminal, "close");
      let shown = "";
      terminal.stdout.on("data", (chunk) => (shown += chunk));

      await until(() => shown.includes("Cursor?"));
      terminal.stdin.write("n\r");
      await until(() => shown.includes("Gemini CLI?"));
      terminal.stdin.write("y\r");
      await until(() => shown.includes("Waiting for the browser"));
      const browser = teardown.own(await Chromium.start({ extension: /The extension is in (\S+)/.exec(shown)![1] }));

      expect(await exited, shown).toEqual([0, null]);
      expect(shown).toMatch(/ok +trial .*received a click/);
      expect(readFileSync(join(person, ".gemini/settings.json"), "utf8")).toContain("pillion");
      expect(() => readFileSync(join(person, ".cursor/mcp.json"))).toThrow("ENOENT");
      expect(await browser.tabs()).toHaveLength(1);

      const refusal = `chrome.debugger.attach = () => Promise.reject(new Error("Host access is restricted by policy."))`;
      await (await browser.worker()).evaluate(`void (${refusal})`);
      expect((await pillion.cli("doctor")).stdout).toMatch(/FAIL trial .*\n +Fix: .*chrome:\/\/policy/);
    });

    test("a snap gets its profile and the extension in its own folder, and doctor launches it", async () => {
      const { person, bin, pillion } = machineWith([]);
      const snap = join(bin, "chromium-browser");
      const script = `# This stands for /snap/bin/chromium, which cannot open a dot-folder.
        case "$*" in *--user-data-dir=$HOME/snap/*) exec '${offlineBrowserPath(bin)}' "$@";; esac; exit 1`;
      writeFileSync(snap, `#!/bin/sh\n${script}\n`, { mode: 0o755 });
      pillion.env.PILLION_BROWSER = snap;

      expect((await pillion.cli("doctor")).stdout).toMatch(/ok +trial .*launched browser/);
      expect((await pillion.cli("setup", "--json", "--port", String(await freePort()))).json.extension_dir).toContain(
        join(person, "snap/chromium"),
      );
    });

    test("after an upgrade the extension reloads itself, but not while an agent has a tab", async () => {
      const older = join(teardown.tempFolder("older"), "dist");
      const pillion = teardown.own(new Pillion());
      const { build } = (await pillion.cli("daemon", "start", "--json")).json;
      await pillion.stopDaemon();
      cpSync(dirname(builtCli), older, { recursive: true });
      for (const file of ["daemon.cjs", "extension/worker.js", "extension/manifest.json"].map((name) =>
        join(older, name),
      ))
        writeFileSync(file, readFileSync(file, "utf8").replaceAll(build, "0ld"));
      const before = teardown.own(new Pillion({ bin: join(older, "cli.cjs"), env: { PILLION_HOME: pillion.home } }));
      const { extension_dir } = (await before.cli("setup", "--json", "--port", String(await freePort()))).json;
      const browser = teardown.own(await Chromium.start({ extension: extension_dir }));
      const settings = await browser.openTab("chrome://extensions/");
      await settings.evaluate("chrome.developerPrivate.updateProfileConfiguration({ inDeveloperMode: true })");
      const site = teardown.own(await Site.start());
      const mcp = await before.mcp();
      const agent = await until(() => Agent.start(mcp, { url: site.page("<p>Work") }));
      const builds = async () =>
        (await pillion.cli("daemon", "start", "--json")).json.extension.browsers
          .map((each: { build: string }) => each.build)
          .join();

      await before.stopDaemon();
      expect(await until(builds)).toBe("0ld");
      succeeded(await agent.sync());
      succeeded(await agent.stop());

      await until(async () => (await builds()) === build, 45_000);
      succeeded(await (await Agent.start(mcp, { url: site.page("<p>More") })).stop());
    });
  });
});
