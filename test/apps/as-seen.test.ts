import { setTimeout as think } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import type { Application } from "../support/apps/application.ts";
import { Gitea, JupyterLab, useApp, WordPress } from "../support/apps/index.ts";
import { nodesIn, succeeded, until, useRig } from "../support/index.ts";
import type { Fields } from "../support/json.ts";

/**
 * Everyday jobs meet no needless refusal. The agent here works as a model does: it reads only when it lacks a ref, and
 * takes a while over each turn, in which the application does whatever it does late.
 */

const rig = useRig("extension");
const LONG = { timeout: 180_000 };
const TURN_MS = 1_200;

async function signedIn(app: Application, path?: string) {
  const agent = await rig.open("about:blank");
  await app.signIn(agent);
  let shown = "";
  const read = async () => (shown = await agent.read({ max_chars: 30_000 }));
  if (path) succeeded(await agent.goto(app.url(path)));
  await think(TURN_MS);
  await read();

  /** The latest ref that any reply has given for this control. */
  const ref = async (role: string, name: string | RegExp): Promise<string> =>
    nodesIn(shown, role, name).at(-1)?.ref ?? until(async () => nodesIn(await read(), role, name).at(-1)?.ref);
  const act = async (fields: Fields) => {
    await think(TURN_MS);
    const { data } = succeeded(await agent.act(fields));
    shown = data.sync?.view ?? `${shown}\n${data.changes ?? ""}`;
  };
  const click = async (role: string, name: string | RegExp, fields?: Fields) =>
    act({ action: "click", target: await ref(role, name), ...fields });
  const fill = async (name: string | RegExp, value: string, role = "textbox") =>
    act({ action: "fill", target: await ref(role, name), value });
  return { agent, read, ref, act, click, fill };
}

describe.skipIf(!WordPress.isInstalled)("WordPress", LONG, () => {
  const wordpress = useApp(WordPress);
  const post = (id: number) => wordpress.php("return get_post($input);", id);

  test("writes, saves and publishes a post", async () => {
    const id = await wordpress.addPost("Old title", { post_status: "draft" });
    const { act, click, fill } = await signedIn(wordpress, `/wp-admin/post.php?action=edit&post=${id}`);
    await click("button", "Close dialog");
    await fill("Add title", "Dawn");
    await act({ action: "press", key: "Enter" });
    await act({ action: "type", value: "First light." });
    await click("button", "Save draft");
    await until(async () => (await post(id)).post_content.includes("First light."));
    await click("button", "Publish");
    await act({ action: "click", target: ".editor-post-publish-panel .editor-post-publish-button" });
    await until(async () => (await post(id)).post_status === "publish");
  });

  test("quick-edits a post, and trashes others in bulk", async () => {
    const [kept, ...doomed] = [
      await wordpress.addPost("Kept"),
      await wordpress.addPost("Spam A"),
      await wordpress.addPost("Spam B"),
    ];
    const { act, click } = await signedIn(wordpress, "/wp-admin/edit.php");
    await act({ action: "click", target: `#post-${kept} .editinline` });
    await act({ action: "fill", target: `#edit-${kept} .ptitle`, value: "Kept and renamed" });
    await click("button", "Update");
    await until(async () => (await post(kept!)).post_title === "Kept and renamed");
    await act({
      steps: [
        ...doomed.map((id) => ({ action: "check", target: `#cb-select-${id}` })),
        { action: "select", target: "#bulk-action-selector-top", value: "Move to Trash" },
        { action: "click", target: "#doaction" },
      ],
    });
    await until(async () => (await post(doomed[1]!)).post_status === "trash");
    expect((await post(kept!)).post_status).toBe("publish");
  });

  test("adds two categories in one call", async () => {
    const { act } = await signedIn(wordpress, "/wp-admin/edit-tags.php?taxonomy=category");
    const add = (value: string) => [
      { action: "fill", target: "#tag-name", value },
      { action: "click", target: "#submit" },
    ];
    await act({ steps: [...add("Rivers"), ...add("Lakes")] });
    await until(
      async () => (await wordpress.sql("SELECT 1 FROM wp_terms WHERE name IN ('Rivers', 'Lakes')")).length === 2,
    );
  });

  test("renames and moves the item of a menu", async () => {
    const { act } = await signedIn(wordpress, "/wp-admin/nav-menus.php");
    const first = "#menu-to-edit > li:first-child";
    await act({ action: "click", target: `${first} .item-edit` });
    await act({ action: "fill", target: `${first} .edit-menu-item-title`, value: "Who we are" });
    await act({ action: "click", target: `${first} .menus-move-down` });
    await act({ action: "click", target: "#save_menu_footer" });
    await until(async () => (await wordpress.menu())[1] === "Who we are");
  });

  test("adds a user, and changes a setting", async () => {
    const { act, click, fill } = await signedIn(wordpress, "/wp-admin/user-new.php");
    await fill(/^Username/, "grace");
    await fill(/^Email/, "grace@example.com");
    await act({ action: "check", target: "#send_user_notification", checked: false });
    await click("button", /^Add (New )?User/);
    await until(() => wordpress.php("return (bool) username_exists('grace');"));
    await act({ steps: [{ action: "goto", url: wordpress.url("/wp-admin/options-general.php") }] });
    await fill("Tagline", "Notes on water");
    await click("button", "Save Changes");
    await until(async () => (await wordpress.php("return get_option('blogdescription');")) === "Notes on water");
  });
});

describe.skipIf(!Gitea.isInstalled)("Gitea", LONG, () => {
  const gitea = useApp(Gitea);
  const issue = (number: number) => gitea.api(`${gitea.repository}/issues/${number}`);

  test("opens an issue, comments on it and closes it", async () => {
    const { act, click, fill } = await signedIn(gitea, "/ada/engine/issues/new");
    await fill("Title", "Oil the crank");
    await fill(/Leave a comment/, "It squeaks.");
    await click("button", "Create Issue");
    await fill(/Leave a comment/, "Oiled.");
    await click("button", "Comment");
    await until(async () => (await issue(123)).comments === 1);
    await act({ action: "click", target: "#status-button" });
    await until(async () => (await issue(123)).state === "closed");
  });

  test("renames an issue", async () => {
    const { act } = await signedIn(gitea, "/ada/engine/issues/3");
    await act({ action: "click", target: "#issue-title-edit-show" });
    await act({ action: "fill", target: "#issue-title-editor input", value: "Renamed" });
    await act({ action: "click", target: 'button "Save"' });
    await until(async () => (await issue(3)).title === "Renamed");
  });

  test("searches the issues, and closes two from the list", async () => {
    const { act, ref } = await signedIn(gitea, "/ada/engine/issues");
    const closed = async () => (await gitea.api(`${gitea.repository}/issues?state=closed&limit=50`)).length;
    const before = await closed();
    await act({ action: "type", target: await ref("searchbox", /Search/), value: "\n" });
    for (const row of [1, 2])
      await act({ action: "check", target: `#issue-list > :nth-child(${row}) .issue-checkbox` });
    await act({ action: "click", target: '.issue-action[data-action="close"]' });
    await until(async () => (await closed()) === before + 2);
  });

  test("commits a new file", async () => {
    const { act, click, fill } = await signedIn(gitea, "/ada/engine/_new/main/");
    await fill(/Name your file/, "oil.txt");
    await act({ action: "fill", target: ".monaco-editor, .cm-content", value: "Weekly.\n" });
    await click("button", "Commit Changes");
    await until(async () => (await gitea.readFile("oil.txt")) === "Weekly.\n");
  });
});

describe.skipIf(!JupyterLab.isInstalled)("JupyterLab", LONG, () => {
  const jupyterLab = useApp(JupyterLab);

  test("writes, saves, renames and deletes a file", async () => {
    const { act, click } = await signedIn(jupyterLab);
    const row = (name: string) => `.jp-DirListing-item[title^="Name: ${name}"]`;
    await click("button", /Text File/);
    await act({ action: "fill", target: ".jp-FileEditor .cm-content", value: "One two three.\n" });
    await act({ action: "press", key: "Control+s" });
    await act({
      action: "fill",
      target: ".jp-Dialog input[type=text], .jp-Dialog input.jp-mod-styled:not([type])",
      value: "notes.txt",
    });
    await click("button", /^Rename/);
    await until(async () => (await jupyterLab.readFile("notes.txt")) === "One two three.\n");

    await act({ action: "click", target: row("notes.txt") });
    await act({ action: "click", target: row("notes.txt"), button: "right" });
    await click("menuitem", /^(Delete|Move to Trash)/);
    await click("button", /^(Delete|Move to Trash)/);
    await until(async () => !(await jupyterLab.files()).includes("notes.txt"));
  });

  test("runs the cells of a notebook", async () => {
    const { act, click, read } = await signedIn(jupyterLab, "/lab?reset");
    await act({ action: "click", target: '.jp-LauncherCard[data-category="Notebook"]' });
    await until(async () => /Idle/.test(await read()), 60_000);
    for (const value of ["print(6 * 7)", "print(7 * 8)"]) {
      await act({ action: "fill", target: ".jp-Cell.jp-mod-active .cm-content", value });
      await click("button", /^Run this cell/);
    }
    await click("button", /^Save and create/);
    await until(async () => /42.*56/s.test(await read()));
  });
});
