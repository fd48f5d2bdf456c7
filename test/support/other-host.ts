import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { openSsh } from "../../scripts/setup/extras.mjs";
import { endProcess, execute, waitForOutput } from "./processes.ts";
import type { Teardown } from "./teardown.ts";
import { until } from "./until.ts";

/** From the range that is set aside for tests of networks. */
const [HERE, THERE] = ["198.18.77.1", "198.18.77.2"];
const SSH_PORT = 2_222;
const TUNNEL_PORT = 9_000;

export const canMakeOtherHost =
  process.getuid?.() === 0 && openSsh.isPresent() && spawnSync("unshare", ["--net", "--mount", "true"]).status === 0;

/** A second host, in network and mount namespaces of its own, with an SSH server that takes one throwaway key. */
export class OtherHost {
  /** The far end of the tunnel. */
  readonly origin = `http://127.0.0.1:${TUNNEL_PORT}`;

  private constructor(
    private readonly teardown: Teardown,
    private readonly keys: string,
    private readonly pid: number,
    /** A folder whose content only this host has. */
    readonly disk: string,
  ) {}

  /** The host sees the folders in `hidden` as empty. */
  static async start(teardown: Teardown, hidden: string[]): Promise<OtherHost> {
    const [keys, disk] = [teardown.tempFolder("keys"), teardown.tempFolder("disk")];
    for (const name of ["host", "user"])
      await execute("ssh-keygen", ["-q", "-t", "ed25519", "-N", "", "-f", join(keys, name)]);
    writeFileSync(join(keys, "known"), `[${THERE}]:${SSH_PORT} ${readFileSync(join(keys, "host.pub"))}`);
    const settings = [`Port ${SSH_PORT}`, `HostKey ${keys}/host`, `AuthorizedKeysFile ${keys}/user.pub`];
    const fixed = [
      "PasswordAuthentication no",
      "KbdInteractiveAuthentication no",
      "StrictModes no",
      "PidFile none",
      "UsePAM yes",
    ];
    writeFileSync(join(keys, "sshd_config"), [...settings, ...fixed].join("\n"));
    const script = `for folder; do mount -t tmpfs tmpfs "$folder"; done; mkdir /run/sshd; ip link set lo up
      exec /usr/sbin/sshd -D -e -f "$0/sshd_config"`;
    const sshd = spawn("unshare", ["--net", "--mount", "sh", "-ec", script, keys, "/run", disk, ...hidden]);
    teardown.defer(() => endProcess(sshd));
    await waitForOutput(sshd, sshd.stderr, /(Server listening)/);

    // The link goes with the namespace, when its last process ends.
    const host = new OtherHost(teardown, keys, sshd.pid!, disk);
    const link = `pillion${sshd.pid}`;
    await execute("ip", ["link", "add", link, "type", "veth", "peer", "name", "eth0", "netns", String(sshd.pid)]);
    await execute("ip", ["address", "add", `${HERE}/30`, "dev", link]);
    await execute("ip", ["link", "set", link, "up"]);
    await host.run("sh", "-ec", `ip address add ${THERE}/30 dev eth0; ip link set eth0 up`);
    return host;
  }

  async run(...command: string[]): Promise<string> {
    return (await execute("nsenter", ["--target", String(this.pid), "--net", "--mount", ...command])).stdout;
  }

  curl(...args: string[]): Promise<string> {
    return this.run("curl", "--silent", "--show-error", "--noproxy", "*", ...args);
  }

  /** Forwards `origin` on this host to a loopback port of the test's. */
  async tunnelTo(port: string): Promise<ChildProcess> {
    await until(async () => !(await this.#isListening()));
    const options = [
      `UserKnownHostsFile=${this.keys}/known`,
      "BatchMode=yes",
      "IdentitiesOnly=yes",
      "ExitOnForwardFailure=yes",
    ];
    const forward = ["-N", "-R", `127.0.0.1:${TUNNEL_PORT}:127.0.0.1:${port}`, "-p", String(SSH_PORT), THERE];
    const ssh = spawn(
      "ssh",
      ["-F", "none", "-i", join(this.keys, "user"), ...options.flatMap((each) => ["-o", each]), ...forward],
      {
        stdio: ["ignore", "ignore", "inherit"],
      },
    );
    this.teardown.defer(() => endProcess(ssh));
    await until(() => this.#isListening());
    return ssh;
  }

  async #isListening(): Promise<boolean> {
    return (await this.run("ss", "-Htln", `sport = ${TUNNEL_PORT}`)).trim() !== "";
  }
}
