import { describe, expect, test } from "vitest";
import { Agent, hasDesktop, succeeded, until, useRig } from "../support/index.ts";
import { controlBecomes, FIELDS, openShared } from "./fixtures.ts";

describe.skipIf(!hasDesktop)("idling", () => {
  const rig = useRig("cdp", { headed: true, env: { PILLION_DURATIONS: JSON.stringify({ idleMs: 3_000 }) } });
  const isOpen = async ({ url }: Agent) => (await rig.browser.tabs()).some((tab) => tab.url === url);
  const sessions = async () =>
    (await rig.call("browser_session", { action: "list" })).data.sessions.map(({ session }: Agent) => session);

  test("closes untouched tabs, spares touched and edited ones, and waits out a hold while its tab is open", async () => {
    // A client whose session is held can start no other.
    const held = await Agent.start(await rig.pillion.mcp(), {
      ...rig.startFields,
      url: rig.site.page(FIELDS),
      show: true,
    });
    await rig.person.click(await rig.tabOf(held), { role: "button", name: "Hold" });
    await controlBecomes(held, "held");
    const abandoned = await rig.open(FIELDS);
    succeeded(await abandoned.call("browser_session", { action: "request_help", message: "Look." }));
    await (await rig.tabOf(abandoned)).close();
    const touched = await openShared(rig, FIELDS);
    await rig.person.click(touched.tab, "#go");
    await rig.site.waitFor("go");
    const edited = await rig.open(FIELDS);
    succeeded(await edited.fill("#name", "Unsent"));
    const untouched = await rig.open(FIELDS);

    await until(async () => !(await isOpen(untouched)));
    expect(await sessions()).toEqual([held.session]);
    expect(await Promise.all([held, touched.agent, edited].map(isOpen))).toEqual([true, true, true]);
  });
});
