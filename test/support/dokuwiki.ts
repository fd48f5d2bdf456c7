import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { readdir, readFile, readlink, rm, symlink, writeFile } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import { dokuwiki, dokuwikiRoot } from "../../scripts/setup/extras.mjs";
import { endProcess, execute, waitForOutput } from "./processes.ts";
import { Teardown } from "./teardown.ts";

export const hasDokuWiki = dokuwiki.isPresent();

const USER = { login: "ada", password: "analytical-engine-1843", name: "Ada Lovelace" };

const DEBIAN_PATHS = "/(etc/dokuwiki|var/lib/dokuwiki|usr/share/(dokuwiki|javascript|php))";

/** Debian's package expects to be installed at `/`. This points its links and paths at `root` instead. */
async function relocate(root: string): Promise<void> {
  for (const folder of ["etc/dokuwiki", "usr/share/dokuwiki/lib", "var/lib/dokuwiki"]) {
    for (const entry of await readdir(join(root, folder), { withFileTypes: true })) {
      const link = join(root, folder, entry.name);
      const destination = entry.isSymbolicLink() ? await readlink(link) : "";
      if (!isAbsolute(destination)) continue;
      await rm(link);
      await symlink(join(root, destination), link);
    }
  }
  const { stdout } = await execute("grep", ["-rlE", "--include=*.php", DEBIAN_PATHS, root]);
  for (const file of stdout.trim().split("\n")) {
    const source = await readFile(file, "utf8");
    await writeFile(file, source.replace(new RegExp(`(?<=['"])(?=${DEBIAN_PATHS})`, "g"), root));
  }
}

async function configure(root: string): Promise<void> {
  const write = (file: string, ...lines: string[]) => writeFile(join(root, "etc/dokuwiki", file), lines.join("\n"));
  const passwordHash = createHash("md5").update(USER.password).digest("hex");
  await write(
    "local.php",
    "<?php",
    "$conf['title'] = 'Test wiki';",
    "$conf['useacl'] = 1;",
    "$conf['updatecheck'] = 0;",
  );
  await write("acl.auth.php", "* @ALL 1", "* @user 8");
  await write("users.auth.php", `${USER.login}:${passwordHash}:${USER.name}:ada@example.test:user`);
}

/** A private copy of Debian's DokuWiki on PHP's built-in server. Anyone may read; only `user` may edit. */
export class DokuWiki {
  readonly user = USER;

  private constructor(
    private readonly teardown: Teardown,
    private readonly root: string,
    readonly origin: string,
  ) {}

  static start(): Promise<DokuWiki> {
    const teardown = new Teardown();
    return teardown.guard(async () => {
      const root = teardown.tempFolder("wiki");
      await execute("cp", ["-a", `${dokuwikiRoot}/.`, root]);
      await relocate(root);
      await configure(root);
      const args = ["-d", `session.save_path=${root}`, "-S", "127.0.0.1:0", "-t", join(root, "usr/share/dokuwiki")];
      const server = spawn("php", args, { stdio: ["ignore", "ignore", "pipe"] });
      teardown.defer(() => endProcess(server));
      return new DokuWiki(teardown, root, await waitForOutput(server, server.stderr, /\((http:\S+)\) started/));
    });
  }

  /** The address of a page, or of an action on it such as `login` or `edit`. */
  url(page = "start", action = "show"): string {
    return `${this.origin}/doku.php?${new URLSearchParams({ id: page, do: action })}`;
  }

  /** A page's text as the wiki has stored it, or nothing if it has never been saved. */
  storedText(page: string): Promise<string | undefined> {
    const file = join(this.root, "var/lib/dokuwiki/data/pages", `${page.replaceAll(":", "/")}.txt`);
    return readFile(file, "utf8").catch(() => undefined);
  }

  close(): Promise<void> {
    return this.teardown.close();
  }
}
