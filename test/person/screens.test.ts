import { describe, expect, test } from "vitest";
import { controlBecomes, FIELDS } from "../live/fixtures.ts";
import { hasDesktop, succeeded, until, useRig } from "../support/index.ts";
import { adopt, button, closePopup, inBadge, lifecycle, tabIdAt, toolbar } from "./fixtures.ts";

/** What each screen says in each state, beside all that the agent can do in it. */

const READS = "read screenshot read_own_tab";
const ELSEWHERE = "click_elsewhere navigate script job batch new_tab";

/** The elements whose text does not fit them. What the agent is doing comes from the page, and may be cut. */
const CUT_OFF = `(root) => [...root.querySelectorAll("*")]
  .filter((each) => each.scrollWidth > each.clientWidth + 1 && each.clientWidth > 0 && !each.matches("[data-state=agent] .doing"))
  .map((each) => each.outerHTML)`;

describe.skipIf(!hasDesktop)("the badge, the popup and the toolbar", () => {
  const rig = useRig("extension", { headed: true });

  test("say what the agent can really do", { timeout: 120_000 }, async () => {
    const { person, browser, site } = rig;
    const [ownUrl, sharedUrl, otherUrl] = [site.page("<h1>Inbox</h1>"), site.page(FIELDS), site.page(FIELDS)];
    await browser.openTab(ownUrl);
    const tab = await browser.openTab(sharedUrl);
    expect(await toolbar(rig)).toBe(" Pillion: no agent is working");
    const agent = await rig.open(otherUrl, { task_id: "Order a helmet" });
    const [other, own, shared] = [agent.tabId, await tabIdAt(agent, ownUrl), await tabIdAt(agent, sharedUrl)];
    succeeded(await adopt(agent, shared));

    /** Whether the site received what the call was to cause. */
    const arrives = async (tab_id: string, tool: string, fields: object, path = "/hit/go") => {
      const count = () => site.received.filter((request) => request.path === path).length;
      const before = count();
      const { context_id = agent.contextId, observation_id } = (await agent.sync({ tab_id })).data ?? {};
      const ids = { tab_id, context_id, ...(/execute|job/.test(tool) && { observation_id }) };
      if ((await agent.call(tool, { ...ids, ...fields })).ok) await until(() => count() > before);
      return count() > before;
    };
    const click = { action: "click", target: "#go" };
    const attempts: Record<string, () => Promise<boolean>> = {
      read: async () => (await agent.call("browser_extract", { tab_id: shared })).ok,
      screenshot: async () => (await agent.call("browser_screenshot", { tab_id: shared })).ok,
      read_own_tab: async () => (await agent.call("browser_extract", { tab_id: own })).ok,
      click_elsewhere: () => arrives(other, "browser_interact", click),
      navigate: () => arrives(other, "browser_navigate", { url: otherUrl }, new URL(otherUrl).pathname),
      script: () => arrives(other, "browser_execute_js", { script: "hit('go'); 1" }),
      job: () => arrives(other, "browser_job_ops", { action: "start", script: "hit('go'); 1" }),
      batch: () => arrives(other, "browser_interact", { steps: [click] }),
      async new_tab() {
        const before = (await browser.tabs()).length;
        const { ok } = await lifecycle(agent, "create");
        const opened = (await browser.tabs()).length > before;
        if (ok) succeeded(await lifecycle(agent, "close"));
        return opened;
      },
      async new_session() {
        const { data } = await rig.call("browser_session", { action: "start" });
        return data ? (await rig.call("browser_session", { action: "stop", session: data.session })).ok : false;
      },
      click_here: () => arrives(shared, "browser_interact", click),
    };

    async function expectState(words: RegExp, inToolbar: string, abilities: string, { inPopup = true } = {}) {
      await until(async () => words.test(await inBadge(tab, "badge.innerText")));
      const able = [];
      for (const [name, attempt] of Object.entries(attempts)) if (await attempt()) able.push(name);
      expect(able.join(" ")).toBe(abilities);
      expect(await inBadge(tab, "badge.innerText")).toMatch(words);
      expect(await inBadge(tab, "badge.innerText")).toContain("pillion-tests · Order a helmet");
      expect(await inBadge(tab, `(${CUT_OFF})(badge)`)).toEqual([]);
      await expect.poll(() => toolbar(rig)).toBe(inToolbar);
      if (!inPopup) return;
      // A card shows the pinned tab.
      await lifecycle(agent, "select", { tab_id: shared });
      const popup = await browser.popup();
      await expect.poll(() => popup.evaluate("document.body.innerText"), { timeout: 5_000 }).toMatch(words);
      expect(await popup.evaluate(`(${CUT_OFF})(document.body)`)).toEqual([]);
      await closePopup(rig, popup);
    }

    await expectState(/Agent has control/, "ON Pillion: 1 working", `${READS} ${ELSEWHERE} new_session click_here`);

    await person.clickInto(tab, "#name");
    await person.type("Ada");
    // Opening the popup would take the focus, and so end the edit.
    await expectState(/You have control/, "ON Pillion: 1 working", `${READS} ${ELSEWHERE} new_session`, {
      inPopup: false,
    });

    await person.click(tab, button("Hold"));
    await expectState(
      /You are holding\s+This task can look, but not act in any tab, and its agent can start no other/,
      "II Pillion: 1 held",
      READS,
    );
    await person.click(tab, button("Hand back"));
    await controlBecomes(agent, "agent");

    succeeded(
      await agent.call("browser_session", { action: "request_help", tab_id: shared, message: "Please sign in." }),
    );
    await expectState(
      /Please sign in.\s+Agent needs your help/,
      "! Pillion: 1 waiting for you, 1 working",
      `read read_own_tab ${ELSEWHERE} new_session`,
    );
    await person.click(tab, button("Done"));
    await controlBecomes(agent, "agent");

    await tab.goto(site.page(FIELDS));
    await until(async () => (await agent.call("browser_session", { action: "status" })).data.suspended);
    await expectState(
      /Agent is out of this tab\s+It cannot read or act here/,
      "ON Pillion: 1 working",
      `read_own_tab ${ELSEWHERE} new_session`,
    );

    await person.click(tab, button("Stop"));
    await expectState(
      /Agent stopped\s+Nothing runs in this task, and no new task starts in this browser, until you resume/,
      "OFF Pillion: 1 stopped",
      "",
    );

    await agent.stop();
    const popup = await browser.popup();
    await until(async () =>
      /No new task starts until you resume/.test(await popup.evaluate("document.body.innerText")),
    );
    expect(await attempts.new_session!()).toBe(false);
    await person.click(popup, button("Resume"));
    await expect.poll(() => toolbar(rig)).toBe(" Pillion: no agent is working");
    expect(await attempts.new_session!()).toBe(true);

    const held = await rig.open(FIELDS, { task_id: "Order gloves" });
    await person.click(popup, button("Hold"));
    await controlBecomes(held, "held");
    succeeded(await held.stop());
    await rig.pillion.stopDaemon();
    expect(await attempts.new_session!()).toBe(false);
    await until(async () =>
      /Order gloves.*You are holding\s+The agent has ended this task, and can start no other until you hand back/s.test(
        await popup.evaluate("document.body.innerText"),
      ),
    );
    await expect.poll(() => toolbar(rig)).toBe("II Pillion: 1 held");
    await person.click(popup, button("Hand back"));
    await expect.poll(() => toolbar(rig)).toBe(" Pillion: no agent is working");
    expect(await attempts.new_session!()).toBe(true);
  });
});
