import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { PNG } from "pngjs";
import { describe, expect, test } from "vitest";
import type { Application } from "../support/apps/application.ts";
import { Gitea, JupyterLab, NodeRed, PhpMyAdmin, useApp, WordPress } from "../support/apps/index.ts";
import { nodeIn, succeeded, until, useRig } from "../support/index.ts";
import type { Fields } from "../support/json.ts";

/** These show that each application runs, and that its state can be read. So they may name nodes by selector. */

const rig = useRig("extension");
const LONG = { timeout: 120_000 };

async function signedIn(app: Application, path?: string) {
  const agent = await rig.open("about:blank");
  await app.signIn(agent);
  if (path) succeeded(await agent.goto(app.url(path)));
  const read = () => agent.read({ scope: "page", max_chars: 100_000 });
  const ref = (role: string, name: string | RegExp) => until(async () => nodeIn(await read(), role, name).ref);
  const act = async (action: string, target: string, fields?: Fields) => {
    await read();
    succeeded(await agent.act({ action, target, ...fields }));
  };
  return { agent, ref, act };
}

describe.skipIf(!WordPress.isInstalled)("WordPress", LONG, () => {
  const wordpress = useApp(WordPress);

  test("saves a draft in the block editor", async () => {
    const id = await wordpress.addPost("Old title", { post_status: "draft" });
    const { ref, act } = await signedIn(wordpress, `/wp-admin/post.php?action=edit&post=${id}`);
    await act("click", await ref("button", "Close dialog"));
    await act("fill", await ref("textbox", "Add title"), { value: "New title" });
    await act("click", await ref("button", "Save draft"));
    await until(async () => (await wordpress.php("return get_the_title($input);", id)) === "New title");
  });

  test("takes an upload", async () => {
    const file = join(rig.pillion.cwd, "dawn.png");
    writeFileSync(file, PNG.sync.write(new PNG({ width: 200, height: 200 })));
    const { act } = await signedIn(wordpress, "/wp-admin/media-new.php");
    await act("upload", "#plupload-upload-ui input[type=file]", { files: [file] });
    const thumbnails = "SELECT 1 FROM wp_postmeta WHERE meta_value LIKE '%dawn-150x150.png%'";
    await until(async () => (await wordpress.sql(thumbnails)).length === 1);
  });

  test("saves a menu", async () => {
    const { act } = await signedIn(wordpress, "/wp-admin/nav-menus.php");
    await act("click", "#menu-to-edit > li:first-child .item-edit");
    await act("click", "#menu-to-edit > li:first-child .menus-move-down");
    await act("click", "#save_menu_footer");
    await until(async () => (await wordpress.menu())[0] !== "About");
    expect(await wordpress.menu()).toEqual(["Services", "About", "Contact"]);
  });

  test("changes a user's role", async () => {
    const id = await wordpress.addUser("grace");
    const { act } = await signedIn(wordpress, `/wp-admin/user-edit.php?user_id=${id}`);
    await act("select", "#role", { value: "Editor" });
    await act("click", "#submit");
    await until(() => wordpress.php("return user_can($input, 'editor');", id));
  });
});

describe.skipIf(!PhpMyAdmin.isInstalled)("phpMyAdmin", LONG, () => {
  const phpMyAdmin = useApp(PhpMyAdmin);

  test("inserts a row", async () => {
    const { act } = await signedIn(phpMyAdmin, "/index.php?route=/table/change&db=shop&table=customers");
    await act("fill", "#field_2_3", { value: "Cedar SA" });
    await act("click", "#buttonYes");
    await until(async () => (await phpMyAdmin.sql("SELECT id FROM customers WHERE name = 'Cedar SA'")).length === 1);
  });
});

describe.skipIf(!Gitea.isInstalled)("Gitea", LONG, () => {
  const gitea = useApp(Gitea);

  test("opens an issue", async () => {
    const { ref, act } = await signedIn(gitea, "/ada/engine/issues/new");
    await act("fill", await ref("textbox", "Title"), { value: "Oil the crank" });
    await act("click", await ref("button", "Create Issue"));
    expect(await until(() => gitea.api(`${gitea.repository}/issues/123`))).toMatchObject({ title: "Oil the crank" });
  });

  test("takes a commit in its copy of the template", async () => {
    await gitea.addFile("notes.txt", "Oiled.\n");
    expect(await gitea.readFile("notes.txt")).toBe("Oiled.\n");
  });
});

describe.skipIf(!JupyterLab.isInstalled)("JupyterLab", LONG, () => {
  const jupyterLab = useApp(JupyterLab);

  test("makes a text file", async () => {
    const { ref, act } = await signedIn(jupyterLab);
    await act("click", await ref("button", /Text File/));
    await until(async () => (await jupyterLab.files()).includes("untitled.txt"));
  });
});

describe.skipIf(!NodeRed.isInstalled)("Node-RED", LONG, () => {
  const nodeRed = useApp(NodeRed);

  test("deploys a renamed node", async () => {
    await nodeRed.deploy([{ id: "note", type: "comment", name: "Old name", x: 200, y: 100, wires: [] }]);
    const { agent, act } = await signedIn(nodeRed);
    succeeded(await agent.goto(nodeRed.url("/?edit#node/note/edit")));
    await until(async () => (await agent.read({ scope: "page" })).includes("Done"));
    await act("fill", "#node-input-name", { value: "New name" });
    await act("click", "#node-dialog-ok");
    await act("click", "#red-ui-header-button-deploy");
    await until(async () => (await nodeRed.deployedNodes())[0].name === "New name");
  });
});
