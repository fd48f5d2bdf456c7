import { describe, expect, test } from "vitest";
import { Gitea, JupyterLab, useApp, WordPress } from "../support/apps/index.ts";
import { type Agent, nodeIn, succeeded, until, useRig } from "../support/index.ts";
import type { Fields } from "../support/json.ts";

/** Jobs that rest on what views and replies say. They use no script and no selector. */

const rig = useRig("extension");
const LONG = { timeout: 120_000 };

/** The changes of a click whose server may take longer than a reply waits by itself. */
async function clickAndWait(agent: Agent, target: string, wait: Fields): Promise<string> {
  const steps = [
    { action: "click", target },
    { action: "wait", type: "text", ...wait },
  ];
  return succeeded(await agent.act({ steps })).data.changes;
}

describe.skipIf(!Gitea.isInstalled)("Gitea", LONG, () => {
  const gitea = useApp(Gitea);

  test("a diff is read with its signs, and its added line is commented on", async () => {
    const agent = await rig.open("about:blank");
    await gitea.signIn(agent);
    succeeded(await agent.goto(gitea.url("/ada/engine/pulls/122/files")));
    const signed = (sign: string) =>
      agent.view.split("\n").flatMap((line) => (line.includes(`|${sign}|`) ? line.split("|").at(-1)! : []));

    expect(agent.view).toMatch(/^\(as on the last page:\)/);
    expect(signed("-")).toEqual(["            result += item.price"]);
    expect(signed("+")).toEqual(["            result += item.price * item.count"]);

    const line = nodeIn(await agent.read({ query: signed("+")[0]!.trim() }), "text").ref;
    const hovered = succeeded(await agent.act({ action: "hover", target: line })).data.changes;
    const form = succeeded(await agent.click(nodeIn(hovered, "button", "Add line comment").ref)).data.changes;
    succeeded(await agent.fill(nodeIn(form, "textbox").ref, "Can count be missing?"));
    const posted = await clickAndWait(agent, nodeIn(form, "button", "Add single comment").ref, {
      text: "Resolve conversation",
    });

    expect(posted).toContain("Can count be missing?");
    const review = await until(async () => (await gitea.api(`${gitea.repository}/pulls/122/reviews`))[0]);
    expect(await gitea.api(`${gitea.repository}/pulls/122/reviews/${review.id}/comments`)).toMatchObject([
      { body: "Can count be missing?", path: "total.py", position: 5, original_position: 0 },
    ]);
  });
});

describe.skipIf(!WordPress.isInstalled)("WordPress", LONG, () => {
  const wordpress = useApp(WordPress);

  test("the folded menu is reached by words, and a refused form's error comes without a view", async () => {
    await wordpress.addUser("grace");
    const agent = await rig.open("about:blank");
    await wordpress.signIn(agent);
    succeeded(await agent.goto(wordpress.url("/wp-admin/edit.php")));
    expect(agent.view).toMatch(/^\(as on the last page:\)/);
    expect(agent.view).not.toContain("link Users");

    succeeded(await agent.click('link "Users"'));
    succeeded(await agent.click(agent.refs("link", "Add New")[0]!));
    succeeded(await agent.fill(agent.ref("textbox", /^Username/), "grace"));
    succeeded(await agent.fill(agent.ref("textbox", /^Email/), "second@example.test"));
    const { sync } = succeeded(await agent.click(agent.ref("button", "Add New User"), { view: false })).data;

    expect(sync.alerts).toContain("This username is already registered");
    expect(await wordpress.sql("SELECT 1 FROM wp_users WHERE user_email = 'second@example.test'")).toEqual([]);
  });
});

describe.skipIf(!JupyterLab.isInstalled)("JupyterLab", LONG, () => {
  const jupyterLab = useApp(JupyterLab);

  test("the first view has the application, and a deleted file is named as the one that has gone", async () => {
    const agent = await rig.open("about:blank");
    await jupyterLab.signIn(agent);
    succeeded(await agent.goto(jupyterLab.url("/lab")));
    expect(agent.view).toMatch(/tab Property Inspector|as on the last page/);

    // The list of files is fetched after the application has been drawn.
    succeeded(await agent.call("browser_wait", { type: "text", text: "note-3.txt" }));
    const file = nodeIn(await agent.read(), "clickable", /^note-3/).ref;
    const menu = succeeded(await agent.click(file, { button: "right" })).data.changes;
    const dialog = succeeded(await agent.click(nodeIn(menu, "menuitem", /^(?:Delete|Move to Trash)/).ref)).data.changes;
    expect(dialog).toMatch(/^\(modal dialog:\)\n.*note-3\.txt/s);
    const confirm = nodeIn(dialog, "button", /Delete|Move to Trash/).ref;
    const changes = await clickAndWait(agent, confirm, { text: "note-3.txt", gone: true });

    await until(async () => !(await jupyterLab.files()).includes("note-3.txt"));
    const gone = changes
      .split("\n")
      .filter((line: string) => /^- .*(?:note-\d|steps)/.test(line) && !/sure/.test(line));
    expect(gone, changes).toEqual([expect.stringContaining("note-3.txt")]);
  });
});
