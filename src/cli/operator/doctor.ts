import { existsSync } from "node:fs";
import type { Command } from "commander";
import { findBrowser } from "../../browser/links/find-browser.ts";
import { noBrowser } from "../../browser/links/launch.ts";
import { DaemonSocket, sandboxRefusal } from "../../client/daemon-socket.ts";
import { PillionError } from "../../protocol/errors.ts";
import { identity } from "../../protocol/version.ts";
import type { DaemonStatus } from "../../protocol/wire.ts";
import { type Config, ConfigFile } from "../../store/config.ts";
import { extensionDir, outdatedFiles } from "../../store/extension-files.ts";
import { Home } from "../../store/home.ts";
import { readPairing, type StoredPairing } from "../../store/pairing.ts";
import { damagedSessionFile } from "../../store/session-file.ts";
import { type Outcome, setAction } from "./command.ts";
import { sendCommand } from "./daemon.ts";
import { describeFindings, type Finding, failed, passed } from "./findings.ts";
import { outdatedSkills } from "./skill.ts";
import { trial } from "./trial.ts";

const RELOAD = "press Reload on Pillion's card in chrome://extensions or edge://extensions.";

export function addDoctor(program: Command): void {
  setAction(program.command("doctor").description("Find what is broken between here and the browser"), doctor);
}

async function doctor(): Promise<Outcome> {
  const home = new Home();
  const findings: Finding[] = [];
  const attempt = async <Value>(
    check: string,
    fix: string,
    get: () => Value | Promise<Value>,
  ): Promise<Value | undefined> => {
    try {
      return await get();
    } catch (thrown) {
      const { message, details } = (sandboxRefusal(thrown, home) ?? PillionError.from(thrown)).toBody();
      // Another home would get past a sandbox, and would have none of the operator's site lists.
      findings.push(failed(check, message, details.reason === "sandboxed" ? details.recovery : fix));
      return undefined;
    }
  };
  const root = await attempt("home", `Make ${home.root} a folder that you own.`, () => home.dir());
  if (!root) return summary(findings);
  findings.push(passed("home", root));
  const config = await attempt("config", "Correct the file, or delete it for the defaults.", () =>
    new ConfigFile(home).current(),
  );
  if (config) findings.push(passed("config", "The settings are valid."));
  const pairing = await attempt(
    "pairing",
    `Delete ${home.path("pairing.json")}, run \`pillion setup\` and load the extension again.`,
    () => readPairing(home),
  );
  findings.push(checkBrowser(config, pairing !== undefined));
  const status = await attempt("daemon", `Read ${home.path("daemon.log")}.`, async () =>
    sendCommand(await DaemonSocket.reachOrStart(home, "operator"), "status", { waitForBrowsers: true }),
  );
  if (status) findings.push(checkDaemon(status));
  // The daemon has started by now, and so has set aside a file that it could not read.
  if (existsSync(damagedSessionFile(home))) findings.push(lostSessions(home));
  if (pairing) findings.push(...checkExtension(home, pairing, status));
  else if (!existsSync(home.path("pairing.json")))
    findings.push(
      passed("extension", "Not set up, so sessions launch a browser of their own. Run `pillion setup` to use yours."),
    );
  for (const copy of outdatedSkills())
    findings.push(failed("skill", `${copy} is not this version's guide.`, "Run `pillion install-skill`."));
  if (status && findings.every(({ ok }) => ok)) {
    const browsers = pairing ? status.extension.browsers.map(({ name }) => name) : [undefined];
    for (const browser of browsers) findings.push(await trial(home, browser));
  }
  return summary(findings);
}

function summary(findings: Finding[]): Outcome {
  const ok = findings.every((finding) => finding.ok);
  return { json: { ok, checks: findings }, lines: describeFindings(findings), failed: !ok };
}

function checkBrowser(config: Config | undefined, paired: boolean): Finding {
  const path = config?.browser_path ?? findBrowser();
  if (path && existsSync(path)) return passed("browser", path);
  if (!path && paired) return passed("browser", "None was found to launch, which the extension does not need.");
  const { message, details } = noBrowser().toBody();
  return failed("browser", path ? `There is no browser at ${path}.` : message, details.recovery);
}

function lostSessions(home: Home): Finding {
  return failed(
    "sessions",
    "sessions.json was damaged, so the sessions in it were lost, with their holds and any Stop.",
    `Press Hold or Stop again where you still want it, then delete ${damagedSessionFile(home)}.`,
  );
}

function checkDaemon({ pid, version, build }: DaemonStatus): Finding {
  const own = identity([]);
  if (build === own.build) return passed("daemon", `pid ${pid}, version ${version}`);
  const detail = `The running daemon is ${version} (build ${build}), and this command is ${own.version} (build ${own.build}).`;
  return failed("daemon", detail, "Run `pillion daemon stop`; the next call starts this one, and sessions carry over.");
}

function checkExtension(home: Home, pairing: StoredPairing, status: DaemonStatus | undefined): Finding[] {
  const isUnpacked = existsSync(extensionDir(home));
  const outdated = isUnpacked ? outdatedFiles(home, pairing) : [];
  const files =
    outdated.length > 0
      ? failed(
          "extension files",
          `These are not this version's: ${outdated.join(", ")}.`,
          `Run \`pillion setup\`, then ${RELOAD}`,
        )
      : passed("extension files", isUnpacked ? extensionDir(home) : "None: the extension comes from a store.");
  if (!status) return [files];
  const { problem, browsers } = status.extension;
  if (problem)
    return [
      files,
      failed("port", problem, `End that program, or run \`pillion setup --port <another>\` and ${RELOAD}`),
    ];
  const connections = browsers.map(({ name, build }) =>
    build === identity([]).build || !files.ok || pairing.store_ids
      ? passed("extension", `${name} is connected.`)
      : failed(
          "extension",
          `The files have changed, but ${name} still runs the old ones.`,
          `In that browser, ${RELOAD}`,
        ),
  );
  const none = failed(
    "extension",
    "No browser is connected: it is closed, or the extension is not loaded or is turned off.",
    isUnpacked
      ? "Open the browser. To load the extension, run `pillion setup` for its folder, and choose Load unpacked in chrome://extensions."
      : "Open the browser. To pair the extension, run `pillion setup --store`.",
  );
  return [
    files,
    passed("port", `Listening on 127.0.0.1:${pairing.port}.`),
    ...(connections.length > 0 ? connections : [none]),
  ];
}
