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
    // This outlasts the end of the watch, which must not take the new adoption with it.
    succeeded(await own.agent.call("browser_wait", { type: "dom_stable", quiet_ms: 1_500 }));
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

  test("takes no more of a batch that was under way, and keeps none of the agent's other cards", async () => {
    const { agent, tab } = await adopted(rig, on("ask", rig.site.page(DRAFT)));
    succeeded(await agent.fill("#bio", "Ada"));
    expectRefusal(await agent.click("#send", { timeout_ms: 1_000 }), "USER_ACTIVE", "approval_pending", "none");
    const steps = [
      { action: "fill", target: "#bio", value: "Eve" },
      { action: "wait", type: "text", text: "Go on" },
      { action: "fill", target: "#bio", value: "Grace" },
    ];
    const batch = agent.act({ steps });
    await until(() => tab.evaluate("bio.value === 'Eve'"));
    succeeded(await lifecycle(agent, "release_adopted"));
    await tab.evaluate("document.body.append('Go on')");
    expect((await batch).error.code).toBe("TAB_LOST");
    expect(await tab.evaluate("bio.value")).toBe("Eve");
    expect(await ApprovalPopup.cards(rig)).toEqual([expect.stringMatching(/Leave these entries.*Bio\nEve/s)]);
  });

  test("passes for no other device, and tells the record nothing of where the person goes", async () => {
    const { agent, tab } = await adopted(rig, on("ask", rig.site.page(DRAFT)));
    const { tabId } = agent;
    succeeded(await agent.fill("#bio", "Eve"));
    succeeded(await lifecycle(agent, "emulate", { device: "iphone 15" }));
    expect(await tab.evaluate("navigator.userAgent")).toContain("iPhone");
    succeeded(await lifecycle(agent, "release_adopted"));
    await until(async () => !(await tab.evaluate("navigator.userAgent")).includes("iPhone"));
    await tab.goto(rig.site.page("<h1>Elsewhere</h1>"));
    await until(async () => (await lifecycle(agent, "inspect_adoption", { tab_id: tabId })).ok);
    const { recent_events: events } = succeeded(await agent.call("browser_run_ops", { action: "status" })).data;
    expect(events).toContainEqual(expect.objectContaining({ value: "Eve" }));
    expect(events).not.toContainEqual(expect.objectContaining({ type: "activity" }));
  });

  test("a form for a new window is sent by an approved script, and by a list once the site is allowed", async () => {
    const html = `<form id="f" method="post" target="_blank" action="/hit/window">
      <input id="bio" aria-label="Bio"><select name="size" aria-label="Size" onchange="f.submit()"><option>S<option>M</select></form>`;
    const agent = await rig.open(on("ask", rig.site.page(html)));
    const { tabId: tab_id } = agent;
    succeeded(await agent.fill("#bio", "Ada"));
    await agent.sync();
    const ids = { context_id: agent.contextId, observation_id: agent.observationId };
    const running = agent.call("browser_execute_js", { script: "f.submit()", ...ids });
    await ApprovalPopup.answer(rig, "Allow this site");
    succeeded(await running);
    expect(await rig.site.waitFor("window")).toEqual({ size: "S" });
    rig.site.forget();
    await agent.sync({ tab_id });
    succeeded(await agent.act({ action: "select", target: "select", value: "M" }));
    expect(await rig.site.waitFor("window")).toEqual({ size: "M" });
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
