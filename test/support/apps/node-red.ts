import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { APPLICATIONS } from "../../../scripts/setup/applications.mjs";
import type { Fields, Json } from "../json.ts";
import { Application, LOGIN } from "./application.ts";

const FLOW = { id: "flow1", type: "tab", label: "Flow 1" };

/** Node-RED with one empty flow, whose id is `flow1`. */
export class NodeRed extends Application {
  static readonly isInstalled = APPLICATIONS["node-red"].isPresent();
  readonly loginForm = {
    path: "/",
    user: "#node-dialog-login-username",
    password: "#node-dialog-login-password",
    submit: "#node-dialog-login-submit",
    signedIn: "body:has(#red-ui-loading-progress[style*='none']) #red-ui-tab-flow1",
  };

  /** The nodes of the last deployment, without the flows' own entries. */
  async deployedNodes(): Promise<Json[]> {
    const nodes: Json[] = JSON.parse(await readFile(join(this.folder, "flows.json"), "utf8"));
    return nodes.filter(({ type }) => type !== "tab");
  }

  /** Replaces all that is deployed with these nodes, in the one flow. */
  async deploy(nodes: Fields[]): Promise<void> {
    const grant = { client_id: "node-red-admin", grant_type: "password", scope: "*" };
    const granted = await this.#post("/auth/token", { ...grant, username: LOGIN.user, password: LOGIN.password });
    const { access_token }: Json = await granted.json();
    const flows = [FLOW, ...nodes.map((node) => ({ z: FLOW.id, ...node }))];
    await this.#post("/flows", flows, { authorization: `Bearer ${access_token}` });
  }

  protected async launch(): Promise<void> {
    const settings = {
      uiHost: "127.0.0.1",
      uiPort: this.port,
      flowFile: "flows.json",
      credentialSecret: false,
      telemetry: { enabled: false, updateNotification: false },
      externalModules: { autoInstall: false, palette: { allowInstall: false }, modules: { allowInstall: false } },
      editorTheme: { tours: false, palette: { catalogues: [] } },
    };
    this.write("flows.json", JSON.stringify([FLOW]));
    this.write(
      "settings.js",
      `const login = ${JSON.stringify(LOGIN)};
      const users = async (username) => (username === login.user ? { username, permissions: "*" } : null);
      const authenticate = async (username, password) => (password === login.password ? users(username) : null);
      module.exports = { ...${JSON.stringify(settings)}, adminAuth: { type: "credentials", users, authenticate } };`,
    );
    const program = join(APPLICATIONS["node-red"].root, "node_modules/.bin/node-red");
    await this.serve([process.execPath, program, "--userDir", this.folder]);
  }

  async #post(path: string, body: unknown, headers?: Record<string, string>): Promise<Response> {
    const request = { method: "POST", headers: { "content-type": "application/json", ...headers } };
    const response = await fetch(this.url(path), { ...request, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`Node-RED answered ${path} with ${response.status}: ${await response.text()}`);
    return response;
  }
}
