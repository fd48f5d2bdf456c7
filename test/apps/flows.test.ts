import { describe, expect, test } from "vitest";
import { chooseFile, recordInShell } from "../flows/demonstration.ts";
import { csvOf, put } from "../flows/directory.ts";
import { type Application, LOGIN, SLOW_MS } from "../support/apps/application.ts";
import { Gitea, useApp, WordPress } from "../support/apps/index.ts";
import { type Agent, hasDesktop, nodeIn, succeeded, until, useRig } from "../support/index.ts";
import type { Fields } from "../support/json.ts";

/** Two jobs in whole applications, shown by a person and done by an agent. Each flow is replayed as it was drafted. */

const LONG = { timeout: 240_000 };

describe.skipIf(!hasDesktop)("flows", () => {
  const rig = useRig("extension", { headed: true });

  async function signedIn(app: Application): Promise<Agent> {
    const agent = await rig.open("about:blank");
    await app.signIn(agent);
    return agent;
  }

  /** The agent reads the page, and acts on a ref. */
  async function act(agent: Agent, action: string, role: string, name: string | RegExp, fields?: Fields) {
    const target = await until(
      async () => nodeIn(await agent.read({ scope: "page", max_chars: 100_000 }), role, name).ref,
    );
    return succeeded(await agent.act({ action, target, ...fields }));
  }

  /** Runs rows whose values stand where the recorded ones did. */
  async function replay(
    flow: { name: string; example: Record<string, string> },
    replacements: Record<string, string>[],
  ) {
    const rows = replacements.map((values) =>
      Object.fromEntries(
        Object.entries(flow.example).map(([name, recorded]) => [
          name,
          values[recorded] ?? expect.fail(`${name} is ${recorded}`),
        ]),
      ),
    );
    const run = await rig.cli("flow", "run", flow.name, "--rows", put(rig, "rows.csv", csvOf(rows)));
    expect(run.code, run.stdout + run.stderr).toBe(0);
  }

  async function saved(agent: Agent, name: string) {
    const { data, warnings } = succeeded(await agent.call("browser_flow", { action: "save", name }));
    console.info(JSON.stringify([data.steps, warnings], null, 0).replaceAll("},{", "},\n{"));
    expect(JSON.stringify(data)).not.toContain(LOGIN.password);
    return data;
  }

  describe.skipIf(!WordPress.isInstalled)("adding a user in WordPress", LONG, () => {
    const wordpress = useApp(WordPress);
    const userOf = (login: string) =>
      wordpress.php(
        `$user = get_user_by('login', $input);
         return $user ? [$user->user_email, $user->roles[0], wp_check_password('Stored-secret-77!', $user->user_pass)] : null;`,
        login,
      );
    const others = (first: string, ...logins: string[]) =>
      logins.map((login) => ({ [first]: login, [`${first}@example.test`]: `${login}@example.test`, Editor: "Author" }));

    test("as the person showed it", async () => {
      const { person } = rig;
      await (await signedIn(wordpress)).stop();
      const { tab, done } = await recordInShell(rig, "add-user", wordpress.url("/wp-admin/users.php"));
      await person.click(tab, "a.page-title-action");
      await until(() => tab.evaluate("document.readyState === 'complete' && pass1.value"), SLOW_MS);
      await person.clickInto(tab, "#user_login");
      await person.type("gracx");
      await person.key("BackSpace", "e", "Tab");
      await person.type("grace@example.test");
      await person.clickInto(tab, "#pass1");
      await person.key("ctrl+a");
      await person.type("Shown-only-once-42!");
      await tab.evaluate("role.scrollIntoView({ block: 'center' })");
      await person.click(tab, "#role");
      await until(() => tab.matches(":open", "#role"));
      await person.type("Ed\n");
      await until(() => tab.evaluate("role.value === 'editor'"));
      await person.click(tab, "#createusersub");
      await until(() => tab.evaluate("document.body.innerText.includes('New user created')"), SLOW_MS);
      const { file, flow } = await done();

      expect(file).not.toContain("Shown-only");
      await rig.pillion.cliWithInput(
        "Stored-secret-77!",
        "secret",
        "set",
        "add-user-password",
        "--origin",
        wordpress.origin,
      );
      await replay(flow, others("grace", "hedy", "radia"));
      for (const login of ["hedy", "radia"])
        expect(await userOf(login)).toEqual([`${login}@example.test`, "author", true]);
    });

    test("as an agent did it, with wrong turns and refusals", async () => {
      const agent = await signedIn(wordpress);
      succeeded(await agent.goto(wordpress.url("/wp-admin/edit.php")));
      await act(agent, "fill", "searchbox", /Search Posts/, { value: "users" });
      await act(agent, "click", "button", "Search Posts");
      await act(agent, "click", "link", "Users");
      expect((await agent.click('button "New user"', { timeout_ms: 300 })).ok).toBe(false);
      succeeded(await agent.click("a.page-title-action"));
      // The first name is taken, and the server sends the form back.
      for (const login of [LOGIN.user, "joan"]) {
        await act(agent, "fill", "textbox", /^Username/, { value: login });
        await act(agent, "fill", "textbox", /^Email/, { value: "joan@example.test" });
        await act(agent, "select", "combobox", "Role", { value: "Editor" });
        await act(agent, "click", "button", /^Add (New )?User$/);
      }
      await act(agent, "click", "link", "joan");

      await replay(await saved(agent, "add-user-by-agent"), others("joan", "karen", "lynn"));
      for (const login of ["karen", "lynn"])
        expect(await userOf(login)).toEqual([`${login}@example.test`, "author", false]);
    });
  });

  describe.skipIf(!Gitea.isInstalled)("opening an issue with a label and an attachment in Gitea", LONG, () => {
    const gitea = useApp(Gitea);
    const LABELS = ".issue-sidebar-combo:has([name=label_ids])";

    async function replayIssues(flow: { name: string; example: Record<string, string> }, titles: string[]) {
      const values = (title: string) => ({
        "Oil the crank": title,
        "It squeaks.": `About ${title}.`,
        bug: "question",
        "first.txt": put(rig, "second.txt", "two"),
      });
      await replay(flow, titles.map(values));
      const issues = await gitea.api(`${gitea.repository}/issues?limit=${titles.length}`);
      expect(issues.reverse()).toMatchObject(
        titles.map((title) => ({
          title,
          body: `About ${title}.`,
          labels: [{ name: "question" }],
          assets: [{ name: "second.txt" }],
        })),
      );
    }

    test("as the person showed it", async () => {
      const { person } = rig;
      await (await signedIn(gitea)).stop();
      const { tab, done } = await recordInShell(rig, "open-issue", gitea.url("/ada/engine/issues"));
      await person.click(tab, "a[href$='/issues/new']");
      await until(() => tab.evaluate("Boolean(document.querySelector('.dz-button'))"), SLOW_MS);
      await person.clickInto(tab, "#issue_title");
      await person.type("Oil the crank");
      await person.clickInto(tab, "textarea[name=content]");
      await person.type("It squeaks.");
      await person.click(tab, `${LABELS} .dropdown`);
      await person.click(tab, `${LABELS} .item[data-value='1']`);
      await person.clickInto(tab, "#issue_title");
      await chooseFile(rig, () => person.click(tab, ".dz-button"), put(rig, "first.txt", "one"));
      await until(() => tab.evaluate("Boolean(document.querySelector('.dz-success'))"));
      await person.click(tab, { role: "button", name: "Create Issue" });
      await until(
        () => tab.evaluate("/issues\\/\\d+$/.test(location.href) && document.readyState === 'complete'"),
        SLOW_MS,
      );

      await replayIssues((await done()).flow, ["Tighten the belt", "Dust the mill"]);
    });

    test("as an agent did it, with wrong turns and refusals", async () => {
      const agent = await signedIn(gitea);
      succeeded(await agent.goto(gitea.url("/ada/engine/pulls")));
      await act(agent, "click", "link", /^Issues \d/);
      await act(agent, "click", "link", "New Issue");
      await act(agent, "fill", "textbox", "Title", { value: "Oil the crnak" });
      expect((await agent.click('button "Submit"', { timeout_ms: 300 })).ok).toBe(false);
      await act(agent, "fill", "textbox", "Title", { value: "Oil the crank" });
      await act(agent, "fill", "textbox", /Leave a comment/, { value: "It squeaks." });
      succeeded(await agent.click(`${LABELS} .dropdown`));
      succeeded(await agent.click(`${LABELS} .item[data-value='1']`));
      await act(agent, "click", "textbox", "Title");
      await act(agent, "upload", "button", /Drop files/, { files: [put(rig, "first.txt", "one")] });
      await act(agent, "click", "button", "Create Issue");
      succeeded(await agent.call("browser_wait", { type: "url", url: "/issues/new", gone: true }));

      await replayIssues(await saved(agent, "open-issue-by-agent"), ["Wind the spring", "Count the cards"]);
    });
  });
});
