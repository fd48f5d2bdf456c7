import { describe, expect, test } from "vitest";
import type { Application } from "../support/apps/application.ts";
import { Gitea, JupyterLab, PhpMyAdmin, useApp, WordPress } from "../support/apps/index.ts";
import { expectRefusal, nodeIn, nodesIn, succeeded, until, useRig } from "../support/index.ts";
import type { Fields } from "../support/json.ts";

/** Writing in whole applications, with nothing but views and targets in words. Each is judged by its own state. */

const rig = useRig("extension");
const LONG = { timeout: 180_000 };

async function signedIn(app: Application, path?: string) {
  const agent = await rig.open("about:blank");
  await app.signIn(agent);
  if (path) succeeded(await agent.goto(app.url(path)));
  const node = (role: string, name?: string | RegExp) =>
    until(async () => nodeIn(await agent.read({ scope: "page", max_chars: 50_000 }), role, name), 30_000);
  const steps = async (...list: Fields[]) => succeeded(await agent.act({ steps: list, timeout_ms: 30_000 })).data;
  return { agent, node, steps };
}

describe.skipIf(!WordPress.isInstalled)("WordPress", LONG, () => {
  const wordpress = useApp(WordPress);

  test("publishes a post with a heading, a bold word, a link and an image", async () => {
    const { node, steps } = await signedIn(wordpress, "/wp-admin/post-new.php");
    await steps({ action: "click", target: (await node("button", /^Close( dialog)?$/)).ref });
    await steps(
      { action: "fill", target: 'textbox "Add title"', value: "Night shift" },
      { action: "type", value: "\n## The engine\nIt runs well, says the manual." },
    );
    const paragraph = (await node("textbox", /Paragraph/)).ref;
    await steps(
      { action: "select_text", target: paragraph, value: "well" },
      { action: "press", key: "ControlOrMeta+B" },
      { action: "select_text", target: paragraph, value: "manual" },
      { action: "press", key: "ControlOrMeta+K" },
      { action: "type", value: "https://example.test/manual\n" },
    );
    await steps(
      { action: "press", target: paragraph, key: "End" },
      { action: "type", value: "\n/image" },
      { action: "click", target: 'option "Image"' },
      { action: "click", target: 'button "Media Library"' },
      { action: "click", target: 'tab "Media Library"' },
      { action: "click", target: 'checkbox "Night"' },
      { action: "click", target: 'button "Select"' },
    );
    await steps({ action: "click", target: 'button "Publish"' });
    await steps({ action: "click", target: 'button "Publish" in "Are you ready to publish?"' });

    const published = "SELECT post_content FROM wp_posts WHERE post_title = 'Night shift' AND post_status = 'publish'";
    const { post_content: content } = await until(async () => (await wordpress.sql(published))[0]);
    expect(content).toMatch(/<h2[^>]*>The engine<\/h2>/);
    expect(content).toMatch(
      /<p>It runs <strong>well<\/strong>, says the <a href="https:\/\/example.test\/manual"[^>]*>manual<\/a>\.<\/p>/,
    );
    expect(content).toMatch(/<img src="[^"]+night\.png"/);
  });
});

describe.skipIf(!Gitea.isInstalled)("Gitea", LONG, () => {
  const gitea = useApp(Gitea);

  test("commits an edit to indented code", async () => {
    const before = await gitea.readFile("total.py");
    const [replace, value] = [
      "            result += item.price\n",
      "            if item.taxed:\n                result += tax(item)\n            result += item.price\n",
    ];
    const { node, steps } = await signedIn(gitea, "/ada/engine/_edit/main/total.py");
    const editor = await node("textbox", /^Editor content/);
    expect(editor.printed).toContain(JSON.stringify(before));
    await steps(
      { action: "fill", target: editor.ref, replace, value },
      { action: "click", target: 'button "Commit Changes"' },
    );
    await until(async () => (await gitea.readFile("total.py")) !== before);
    expect(await gitea.readFile("total.py")).toBe(before.replace(replace, value));
  });

  test("gives an issue a label from a list of links", async () => {
    const { agent, steps } = await signedIn(gitea, "/ada/engine/issues/1");
    const labels = nodesIn(await agent.read({ scope: "page" }), "combobox").find(({ printed }) =>
      printed.includes("Labels"),
    );
    // Gitea saves the labels when their list closes.
    await steps(
      { action: "select", target: labels?.ref, value: "bug" },
      { action: "click", target: '"No description provided."' },
    );
    await until(async () => (await gitea.api(`${gitea.repository}/issues/1/labels`))[0]?.name === "bug");
  });
});

describe.skipIf(!JupyterLab.isInstalled)("JupyterLab", LONG, () => {
  const jupyterLab = useApp(JupyterLab);

  test("changes one word in a file of 400 lines, and nothing else", async () => {
    const before = await jupyterLab.readFile("steps.py");
    const { agent, steps } = await signedIn(jupyterLab);
    await steps({ action: "click", target: '"steps.py"', click_count: 2 });
    const editor = await until(
      async () => /\[(@e\d+) textbox[^\]]*value="def step_1\(/.exec(await agent.read())?.[1],
      30_000,
    );
    expectRefusal(await agent.fill(editor, before.slice(0, 199).replace("Adds", "Puts")), "PRECONDITION_FAILED");
    expect(await agent.read({ query: "Adds 90." })).toContain("    # Adds 90.");
    await steps(
      { action: "fill", target: editor, replace: "Adds 90.", value: "Puts 90." },
      { action: "press", key: "ControlOrMeta+S" },
    );
    await until(async () => (await jupyterLab.readFile("steps.py")).includes("Puts"));
    expect(await jupyterLab.readFile("steps.py")).toBe(before.replace("Adds 90.", "Puts 90."));
  });
});

describe.skipIf(!PhpMyAdmin.isInstalled)("phpMyAdmin", LONG, () => {
  const phpMyAdmin = useApp(PhpMyAdmin);

  test("runs a query", async () => {
    const { node, steps } = await signedIn(phpMyAdmin, "/index.php?route=/table/sql&db=shop&table=customers");
    const editor = await node("textbox", /SQL|^$/);
    const query = "UPDATE customers\n  SET city = 'York'\n  WHERE (name = 'Alder Ltd')";
    await steps({ action: "fill", target: editor.ref, value: query }, { action: "click", target: 'button "Go"' });
    await until(async () => (await phpMyAdmin.sql("SELECT id FROM customers WHERE city = 'York'")).length === 1);
  });
});
