import { describe, expect, test } from "vitest";
import type { Application } from "../support/apps/application.ts";
import { JupyterLab, NodeRed, useApp, WordPress } from "../support/apps/index.ts";
import { nodeIn, succeeded, until, useRig } from "../support/index.ts";
import type { Fields } from "../support/json.ts";
import { refsWithHint } from "../support/view.ts";

/** Jobs for the mouse in whole applications. Each is done from views alone, and judged by the application's own state. */

const rig = useRig("extension");
const LONG = { timeout: 120_000 };

async function signedIn(app: Application, path?: string) {
  const agent = await rig.open("about:blank");
  await app.signIn(agent);
  if (path) succeeded(await agent.goto(app.url(path)));
  const act = async (fields: Fields) => succeeded(await agent.act(fields)).data;
  return { agent, act };
}

describe.skipIf(!WordPress.isInstalled)("WordPress", LONG, () => {
  const wordpress = useApp(WordPress);

  test("reorders a menu", async () => {
    const { agent, act } = await signedIn(wordpress, "/wp-admin/nav-menus.php");
    const view = await agent.read({ scope: "page" });
    const itemOf = (title: string) =>
      new RegExp(`\\[(@e\\d+) clickable\\] \\[@e\\d+ checkbox ${title};`).exec(view)?.[1];

    const { item } = await act({ action: "drag", target: itemOf("Contact"), to: itemOf("About"), side: "before" });
    await act({ action: "drag", target: itemOf("About"), to: itemOf("Services") });
    await act({ action: "click", target: `button "Save Menu"` });

    expect(item).toMatchObject({ position: 1, of: 3 });
    expect(await wordpress.menu()).toEqual(["Contact", "Services", "About"]);
    const parents = "return wp_list_pluck(wp_get_nav_menu_items('Main'), 'menu_item_parent');";
    expect(await wordpress.php(parents)).toEqual(["0", "0", "0"]);
  });

  test("trashes a post by its row action, after the pointer has left the row", async () => {
    const id = await wordpress.addPost("Winter notes");
    const { agent, act } = await signedIn(wordpress, "/wp-admin/edit.php");

    const { changes } = await act({ action: "hover", target: agent.ref("link", /Winter notes/) });
    await act({ action: "hover", target: `heading "Posts"` });
    await act({ action: "click", target: nodeIn(changes, "link", /Trash/).ref });

    expect(await wordpress.php("return wp_list_pluck(get_posts(['post_status' => 'trash']), 'ID');")).toEqual([id]);
  });
});

describe.skipIf(!JupyterLab.isInstalled)("JupyterLab", LONG, () => {
  const jupyterLab = useApp(JupyterLab);

  test("selects three files with Shift, and deletes them by the context menu", async () => {
    const { act } = await signedIn(jupyterLab);

    const steps = [
      { action: "click", target: `"note-2.txt"` },
      { action: "click", target: `"note-4.txt"`, modifiers: ["Shift"] },
      { action: "click", target: `"note-3.txt"`, button: "right" },
    ];
    const { changes } = await act({ steps });
    await act({ action: "click", target: nodeIn(changes, "menuitem", /^Delete/).ref });
    await act({ action: "click", target: `button "Delete"` });

    await until(async () => (await jupyterLab.files()).length === 3);
    expect(await jupyterLab.files()).toEqual(["note-1.txt", "note-5.txt", "steps.py"]);
  });
});

describe.skipIf(!NodeRed.isInstalled)("Node-RED", LONG, () => {
  const nodeRed = useApp(NodeRed);

  test("drops two nodes, wires them and deploys", async () => {
    const { agent, act } = await signedIn(nodeRed);
    const [workspace] = agent.refs("scrollable");
    const [inject, debug] = [agent.ref("clickable", "inject"), agent.ref("clickable", "debug")];

    await act({ action: "drag", target: inject, path: [{ x: 300, y: 50 }] });
    await act({ action: "drag", target: debug, to: workspace });
    const view = await agent.read({ target: workspace });
    const [output, input] = refsWithHint(view, /flow-port/);
    await act({ action: "drag", target: output, to: input });
    await act({ action: "click", target: `link "Deploy"` });

    const [first, second] = await until(
      async () => (await nodeRed.deployedNodes()).length > 0 && nodeRed.deployedNodes(),
    );
    expect([first.type, second.type, first.wires]).toEqual(["inject", "debug", [[second.id]]]);
  });
});
