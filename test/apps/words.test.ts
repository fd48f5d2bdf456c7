import { describe, expect, test } from "vitest";
import { MARK, withoutOutline } from "../../src/protocol/reading.ts";
import { formatWords } from "../../src/protocol/words.ts";
import { Gitea, useApp, WordPress } from "../support/apps/index.ts";
import { type Agent, succeeded, useRig } from "../support/index.ts";

const rig = useRig("extension");
const LONG = { timeout: 180_000 };

/** The named marks of a page's view that their own words do not find, alone or among others. */
async function unreachable(agent: Agent, url: string): Promise<string[]> {
  succeeded(await agent.goto(url));
  const view = withoutOutline(await agent.read({ scope: "page" }));
  const marks = new Map<string, string>();
  for (const [, ref, body] of view.matchAll(MARK)) {
    const [role, ...name] = body!.split("; ")[0]!.split(" ");
    const words = name.join(" ") || /; hint=([^;]*)/.exec(body!)?.[1];
    if (words) marks.set(formatWords({ role, name: words }), `[@e${ref} `);
  }
  expect(marks.size).toBeGreaterThan(20);
  const missed: string[] = [];
  for (const [target, mark] of marks) {
    const reply = await agent.call("browser_extract", { target, timeout_ms: 2_000 });
    const isFound = reply.ok ? reply.data.view.includes(mark) : reply.error.code === "TARGET_AMBIGUOUS";
    if (!isFound) missed.push(`${target}: ${reply.data?.view ?? reply.error.code}`);
  }
  return missed;
}

describe.skipIf(!WordPress.isInstalled)("WordPress", LONG, () => {
  const wordpress = useApp(WordPress);

  test("each mark can be written as words, and a row action that shows on hover is one step", async () => {
    const id = await wordpress.addPost("Winter notes", {});
    await wordpress.addPost("Winter notes-2", {});
    const agent = await rig.open("about:blank");
    await wordpress.signIn(agent);
    for (const path of ["options-general.php", "nav-menus.php", "edit.php"])
      expect.soft(await unreachable(agent, wordpress.url(`/wp-admin/${path}`))).toEqual([]);

    succeeded(await agent.click('link "Trash" in "Winter notes"'));

    const trashed = await wordpress.sql("SELECT ID FROM wp_posts WHERE post_status = 'trash'");
    expect(trashed.map((row) => Number(Object.values(row)[0]))).toEqual([id]);
  });
});

describe.skipIf(!Gitea.isInstalled)("Gitea", LONG, () => {
  const gitea = useApp(Gitea);

  test("each mark can be written as words", async () => {
    const agent = await rig.open("about:blank");
    await gitea.signIn(agent);
    for (const path of ["", "/issues", "/issues/1"])
      expect.soft(await unreachable(agent, gitea.url(`/ada/engine${path}`))).toEqual([]);
  });
});
