import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { type Rig, until } from "../support/index.ts";

const DONE = { role: "button", name: "Done" };

/** Runs `pillion flow record`, and returns once the person can see that it is on. */
export async function recordInShell(rig: Rig, name: string, url: string) {
  const before = new Set((await rig.browser.tabs()).map(({ targetId }) => targetId));
  const command = rig.cli("flow", "record", name, url, "--json");
  const opened = await until(
    async () => (await rig.browser.tabs()).find((tab) => !before.has(tab.targetId) && tab.url === url),
    45_000,
  );
  const tab = await rig.browser.tab(opened.url);
  await rig.person.pointAt(tab, DONE);
  return {
    tab,
    /** The person presses Done. */
    async done() {
      await rig.person.click(tab, DONE);
      const { json } = await command;
      expect(json.error).toBeUndefined();
      const file = readFileSync(json.data.path, "utf8");
      console.info(file, json.warnings);
      return { file, flow: JSON.parse(file), warnings: json.warnings ?? [] };
    },
  };
}

/** Answers the system's own file chooser with a file of the working directory. */
export async function chooseFile({ person, pillion }: Rig, open: () => Promise<unknown>, name: string): Promise<void> {
  const browserWindow = await person.activeWindow();
  await open();
  await until(async () => (await person.activeWindow()) !== browserWindow);
  await person.key("ctrl+l");
  await person.type(join(pillion.cwd, name));
  // The chooser takes Enter only once it has looked the path up.
  await until(async () => {
    if ((await person.activeWindow()) === browserWindow) return true;
    await person.key("alt+o");
    return false;
  });
}
