import { describe, expect, onTestFinished, test } from "vitest";
import { adopted } from "../support/adoption.ts";
import { type Agent, expectRefusal, hasDesktop, type Rig, succeeded, until, useRig } from "../support/index.ts";
import type { Target } from "../support/target.ts";
import { DRAFT, MODES, on, SAVES_ON_LEAVING, writesTo } from "./approval-pages.ts";
import { ApprovalPopup } from "./approval-popup.ts";
import { adopt, inBadge, lifecycle } from "./fixtures.ts";

async function filledIn(rig: Rig, html = DRAFT): Promise<{ agent: Agent; tab: Target }> {
  const agent = await rig.open(on("ask", rig.site.page(html)), { show: true });
  const tab = await rig.tabOf(agent);
  onTestFinished(() => tab.close().catch(() => undefined));
  succeeded(await agent.fill("#bio", "Ada"));
  succeeded(await lifecycle(agent, "keep"));
  return { agent, tab };
}

describe.skipIf(!hasDesktop)("a tab that is given back with entries that nobody has approved", () => {
  const rig = useRig("extension", { headed: true, config: MODES });

  test("is sent by the person's own click, which takes its card away", async () => {
    const { agent, tab } = await filledIn(rig);
    expect(succeeded(await agent.stop()).warnings.join()).toContain("not saved");
    expect(await tab.evaluate("save()")).toBe("stopped");
    expect(await ApprovalPopup.cards(rig)).toEqual([expect.stringMatching(/Leave these entries.*Bio\nAda/s)]);
    await rig.person.click(tab, "#send");
    expect(await rig.site.waitFor("sent")).toEqual({ bio: "Ada" });
    expect(await ApprovalPopup.cards(rig)).toEqual([]);
  });

  test("may save once the person allows it, and can then be adopted", async () => {
    const { agent, tab } = await filledIn(rig);
    await agent.stop();
    expect(await ApprovalPopup.answer(rig, "Allow")).not.toContain("rest of this session");
    await until(async () => (await tab.evaluate("save()")) === "sent");
    const next = await rig.open("about:blank");
    succeeded(await adopt(next, agent.tabId));
  });

  test("is closed by Decline if it is the agent's own, and else stays and saves nothing", async () => {
    const { agent, tab } = await filledIn(rig, SAVES_ON_LEAVING);
    await agent.stop();
    expect(await ApprovalPopup.answer(rig, "Decline")).toContain("Decline closes the tab");
    await until(async () => !(await rig.browser.tabs()).some(({ targetId }) => targetId === tab.id));

    const own = await adopted(rig, on("ask", rig.site.page(SAVES_ON_LEAVING)));
    const { tabId } = own.agent;
    succeeded(await own.agent.fill("#bio", "Eve"));
    succeeded(await lifecycle(own.agent, "release_adopted"));
    await ApprovalPopup.answer(rig, "Decline");
    await until(async () => (await adopt(own.agent, tabId)).error.code === "FORBIDDEN");
    expect(await own.tab.evaluate("save()")).toBe("stopped");
    await own.tab.goto(rig.site.page("<h1>Elsewhere</h1>"));
    await until(async () => (await adopt(own.agent, tabId)).ok);
    expect(await writesTo(rig)).toEqual([]);
  });

  test("saves again after Decline once the person edits it, also in another frame", async () => {
    const editor = `<iframe id="editor" srcdoc="<body contenteditable style='height: 100vh'>"></iframe>`;
    const { agent, tab } = await adopted(rig, on("ask", rig.site.page(DRAFT + editor)));
    const { tabId } = agent;
    succeeded(await agent.fill("#bio", "Eve"));
    succeeded(await lifecycle(agent, "release_adopted"));
    await ApprovalPopup.answer(rig, "Decline");
    await until(async () => (await adopt(agent, tabId)).error.code === "FORBIDDEN");
    await rig.person.click(tab, "#editor");
    await until(() => tab.evaluate("editor.contentDocument.hasFocus()"));
    await rig.person.type("Mine");
    await until(async () => (await lifecycle(agent, "inspect_adoption", { tab_id: tabId })).ok);
    await until(async () => (await tab.evaluate("save()")) === "sent");
  });

  test("needs no card once the person has pressed in it, or has allowed changes to fields", async () => {
    const seen = await filledIn(rig);
    await rig.person.click(seen.tab, "h1");
    await until(async () => (await seen.agent.sync()).data.activity?.length);
    expect(succeeded(await seen.agent.stop()).warnings).toBeUndefined();

    const { agent, tab } = await filledIn(rig);
    await tab.evaluate("void save()");
    await ApprovalPopup.answer(rig, "Allow changes to fields");
    await rig.site.waitFor("saved");
    succeeded(await agent.fill("#bio", "Grace"));
    expect(succeeded(await agent.stop()).warnings).toBeUndefined();
  });

  test("a link that posts to a new window goes through with confirm, after one yes", async () => {
    const agent = await rig.open(
      on(
        "ask",
        rig.site.page(`<form id="f" method="post" target="_blank" action="/hit/window"></form><a id="go" href="/x">Go</a>
        <script>go.addEventListener("click", (event) => { event.preventDefault(); f.submit() })</script>`),
      ),
    );
    expectRefusal(await agent.click("#go"), "FORBIDDEN", "approval_required", "committed");
    await agent.sync();
    const clicking = agent.click("#go", { confirm: true });
    await ApprovalPopup.answer(rig, "Allow once");
    succeeded(await clicking);
    await rig.site.waitFor("window");
  });
});

describe.skipIf(!hasDesktop)("without the extension, such a tab of a session that went idle", () => {
  const rig = useRig("cdp", { headed: true, config: MODES, env: { PILLION_DURATIONS: '{"idleMs":2000}' } });

  test("saves nothing until the person uses it", async () => {
    const { tab } = await filledIn(rig);
    await until(async () => (await rig.call("browser_session", { action: "list" })).data.sessions.length === 0);
    await until(() => inBadge(tab, "badge === null"));
    expect(await tab.evaluate("save()")).toBe("stopped");
    await rig.person.click(tab, "#send");
    expect(await rig.site.waitFor("sent")).toEqual({ bio: "Ada" });
  });
});
