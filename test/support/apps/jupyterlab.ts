import { readdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { APPLICATIONS } from "../../../scripts/setup/applications.mjs";
import { Application, LOGIN } from "./application.ts";

const BIN = join(APPLICATIONS.jupyterlab.root, "bin");

const LONG_FILE = Array.from(
  { length: 100 },
  (_, index) => `def step_${index + 1}(value):\n    # Adds ${index + 1}.\n    return value + ${index + 1}\n\n`,
).join("");

/** JupyterLab on a folder with `steps.py`, of 400 lines, and `note-1.txt` to `note-5.txt`. It asks for no user name. */
export class JupyterLab extends Application {
  static readonly isInstalled = APPLICATIONS.jupyterlab.isPresent();
  readonly loginForm = {
    path: "/login?next=/lab",
    password: "#password_input",
    submit: "#login_submit",
    signedIn: "body:not(:has(#jupyterlab-splash)):has(.jp-MainAreaWidget) .jp-DirListing-item",
  };

  async files(): Promise<string[]> {
    return (await readdir(join(this.folder, "work"))).filter((name) => !name.startsWith(".")).sort();
  }

  readFile(name: string): Promise<string> {
    return readFile(join(this.folder, "work", name), "utf8");
  }

  writeFile(name: string, text: string): void {
    this.write(join("work", name), text);
  }

  protected async launch(): Promise<void> {
    this.writeFile("steps.py", LONG_FILE);
    for (const number of [1, 2, 3, 4, 5]) this.writeFile(`note-${number}.txt`, `Note ${number}\n`);
    this.write(
      "config/lab/user-settings/@jupyterlab/apputils-extension/notification.jupyterlab-settings",
      JSON.stringify({ fetchNews: "false", checkForUpdates: false }),
    );
    const settings = {
      ServerApp: {
        ip: "127.0.0.1",
        port: this.port,
        port_retries: 0,
        root_dir: join(this.folder, "work"),
        allow_root: true,
      },
      IdentityProvider: { token: LOGIN.password },
      FileContentsManager: { delete_to_trash: false },
      LabApp: {
        news_url: null,
        check_for_updates_class: "jupyterlab.NeverCheckForUpdate",
        extension_manager: "readonly",
      },
    };
    const file = this.write("config/settings.json", JSON.stringify(settings));
    await this.serve([join(BIN, "python"), "-m", "jupyterlab", "--no-browser", `--config=${file}`], {
      HOME: this.folder,
      JUPYTER_CONFIG_DIR: join(this.folder, "config"),
      JUPYTER_DATA_DIR: join(this.folder, "data"),
      PATH: `${BIN}:${process.env.PATH}`,
    });
  }
}
