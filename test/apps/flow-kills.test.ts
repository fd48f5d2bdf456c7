import { setTimeout as pause } from "node:timers/promises";
import { describe, onTestFinished, test } from "vitest";
import { kill, killDaemon, LONG, pidOf, type Register, runUnder } from "../flows/faults.ts";
import { Gitea, useApp } from "../support/apps/index.ts";
import { Teardown, until, useRig } from "../support/index.ts";
import { awaitExit } from "../support/processes.ts";

/** So that asking for the count does not keep the server from the rows. */
const COUNT_EVERY_MS = 150;

function milestonesOf(gitea: Gitea): Register {
  const list = `${gitea.repository}/milestones`;
  return {
    flow: {
      schema: "pillion.flow.v1",
      name: "add-milestone",
      params: ["name"],
      steps: [
        { action: "goto", url: gitea.url("/ada/engine/milestones/new") },
        { action: "fill", target: 'textbox "Title"', value: "{{name}}" },
        { action: "click", target: 'button "Create Milestone"' },
        { action: "wait", type: "text", text: '"{{name}}" has been created' },
      ],
    },
    row: (name) => ({ name }),
    async count() {
      await pause(COUNT_EVERY_MS);
      const { headers } = await fetch(gitea.url(`/api/v1${list}?limit=1`));
      return Number(headers.get("x-total-count"));
    },
    async names() {
      const names: string[] = [];
      for (let page = 1; ; page++) {
        const milestones = await gitea.api(`${list}?limit=50&page=${page}`);
        if (milestones.length === 0) return names;
        names.push(...milestones.map(({ title }) => title));
      }
    },
  };
}

describe.skipIf(!Gitea.isInstalled)("a flow of 200 rows in Gitea", LONG, () => {
  const rig = useRig("extension");
  const gitea = useApp(Gitea);

  test("saves no row twice while the daemon, the extension's worker and the browser are killed", async () => {
    const teardown = new Teardown();
    onTestFinished(() => teardown.close());
    const agent = await rig.open("about:blank");
    await gitea.signIn(agent);
    const { cookies } = await rig.browser.cdp.send("Storage.getCookies", {});
    await agent.stop();
    await rig.browser.close();

    // The login must outlast a kill, so it is given a lifetime, and written to the profile by an orderly exit.
    const profile = teardown.tempFolder("profile");
    const start = async () => teardown.own(await rig.startBrowser({ profile }));
    let browser = await start();
    const expires = Date.now() / 1_000 + 3_600;
    await browser.cdp.send("Storage.setCookies", { cookies: cookies.map((cookie) => ({ ...cookie, expires })) });
    const pid = await pidOf(browser);
    await Promise.all([browser.cdp.send("Browser.close").catch(() => undefined), awaitExit(pid)]);
    browser = await start();

    const name = await until(async () => (await rig.cli("sessions", "--json")).json.data.browsers[0], 45_000);
    const faults = {
      daemon: () => killDaemon(rig),
      async worker() {
        const worker = await browser.worker();
        await worker.evaluate(`chrome.alarms.create("soon", { when: Date.now() + 500 })`);
        await worker.close();
      },
      async browser() {
        await kill(browser);
        await browser.close();
        browser = await start();
      },
    };

    await runUnder(faults, 12, rig, milestonesOf(gitea), ["--browser", name]);
  });
});
