import { userInfo } from "node:os";
import { delimiter, join } from "node:path";
import { APPLICATIONS } from "../../../scripts/setup/applications.mjs";
import type { Fields, Json } from "../json.ts";
import { execute } from "../processes.ts";
import { Application, LOGIN } from "./application.ts";

const BIN = join(APPLICATIONS.gitea.root, "bin");
const REPOSITORY = `/repos/${LOGIN.user}/engine`;

const CODE = `def total(items):
    result = 0
    for item in items:
        if item.price > 0:
            result += item.price

    return result
`;

const SEED = {
  files: { "total.py": CODE },
  labels: { bug: "#ee0701", feature: "#84b6eb", question: "#cc317c" },
  issues: Array.from({ length: 121 }, (_, index) => `Check gear ${index + 1}`),
  pull: {
    title: "Count quantities",
    path: "total.py",
    text: CODE.replace("+= item.price", "+= item.price * item.count"),
  },
};

const base64 = (text: string) => Buffer.from(text).toString("base64");

/** Gitea with the repository `ada/engine`: `total.py`, three labels, issues 1 to 121, and pull request 122. */
export class Gitea extends Application {
  static readonly isInstalled = APPLICATIONS.gitea.isPresent();
  /** The repository's path in the API. */
  readonly repository = REPOSITORY;
  readonly loginForm = {
    path: "/user/login",
    user: "#user_name",
    password: "#password",
    submit: "form[action$='/user/login'] button.primary",
    signedIn: "a[href='/notifications']",
  };

  /** Calls the REST API as the user, at a path below `/api/v1`. With a body, the method is POST unless given. */
  async api(path: string, body?: Fields, method = body ? "POST" : "GET"): Promise<Json> {
    const authorization = `Basic ${base64(`${LOGIN.user}:${LOGIN.password}`)}`;
    const headers = { authorization, "content-type": "application/json" };
    const response = await fetch(this.url(`/api/v1${path}`), { method, headers, body: JSON.stringify(body) });
    const text = await response.text();
    if (!response.ok) throw new Error(`Gitea answered ${method} ${path} with ${response.status}: ${text}`);
    return text ? JSON.parse(text) : undefined;
  }

  addIssue(title: string, fields?: Fields): Promise<Json> {
    return this.api(`${REPOSITORY}/issues`, { title, ...fields });
  }

  addFile(path: string, text: string): Promise<Json> {
    return this.api(`${REPOSITORY}/contents/${path}`, { content: base64(text) });
  }

  async readFile(path: string, branch = "main"): Promise<string> {
    const { content } = await this.api(`${REPOSITORY}/contents/${path}?ref=${branch}`);
    return Buffer.from(content, "base64").toString();
  }

  protected async launch(): Promise<void> {
    const gitea = [join(BIN, "gitea"), "--work-path", this.folder, "--config", join(this.folder, "app.ini")];
    const env = { PATH: BIN + delimiter + process.env.PATH, HOME: this.folder };
    const serve = () => {
      this.write("app.ini", this.#settings);
      return this.serve([...gitea, "web"], env);
    };
    await this.restoreTemplate("gitea", SEED, async () => {
      await serve();
      const account = ["--username", LOGIN.user, "--password", LOGIN.password, "--email", "ada@example.test"];
      const command = [...gitea, "admin", "user", "create", ...account, "--admin", "--must-change-password=false"];
      await execute(command[0]!, command.slice(1), { env });
      await this.#seed();
    });
    await serve();
  }

  async #seed(): Promise<void> {
    await this.api("/user/repos", { name: "engine", auto_init: true, readme: "Default", default_branch: "main" });
    for (const [path, text] of Object.entries(SEED.files)) await this.addFile(path, text);
    for (const [name, color] of Object.entries(SEED.labels)) await this.api(`${REPOSITORY}/labels`, { name, color });
    for (const title of SEED.issues) await this.addIssue(title);
    const { title, path, text } = SEED.pull;
    const file = `${REPOSITORY}/contents/${path}`;
    await this.api(file, { sha: (await this.api(file)).sha, content: base64(text), new_branch: "counts" }, "PUT");
    await this.api(`${REPOSITORY}/pulls`, { title, head: "counts", base: "main" });
  }

  get #settings(): string {
    // Gitea starts for root, as in a container, only if its settings say so.
    return `RUN_USER = ${userInfo().username}
I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = ${userInfo().uid === 0}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = ${this.port}
ROOT_URL = ${this.origin}/
DISABLE_SSH = true
OFFLINE_MODE = true
GRACEFUL_HAMMER_TIME = 1s
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
PASSWORD_HASH_ALGO = pbkdf2_v1
[indexer]
ISSUE_INDEXER_TYPE = db
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[mirror]
ENABLED = false
[oauth2]
ENABLED = false
[openid]
ENABLE_OPENID_SIGNIN = false
[log]
LEVEL = Warn
`;
  }
}
