import { describe, expect, onTestFinished, test } from "vitest";
import { adopted } from "../support/adoption.ts";
import { type Agent, hasDesktop, succeeded, until } from "../support/index.ts";
import type { Target } from "../support/target.ts";
import { useNeighbourRig } from "../surfaces/places.ts";
import { MODES, on, writesTo } from "./approval-pages.ts";
import { ApprovalPopup } from "./approval-popup.ts";
import { adopt, lifecycle } from "./fixtures.ts";

/** The second field brings the password manager's frame. The test calls `save` and `post` in place of the page's timer. */
const PROFILE = `<h1>Profile</h1>
  <form id="form" method="post" action="/hit/sent">
    <input id="bio" name="bio" aria-label="Bio">
    <input id="email" aria-label="Email" onfocus="window.dispatchEvent(new Event('offer'))">
    <button id="send">Send</button>
  </form>
  <script>
    const functions = () => [fetch, XMLHttpRequest.prototype.send, navigator.sendBeacon];
    const original = functions();
    const isUntouched = () => functions().every((each, at) => each === original[at]);
    function save() {
      fetch("/hit/fetch", { method: "POST", body: bio.value });
      const request = new XMLHttpRequest();
      request.open("POST", "/hit/xhr");
      request.send(bio.value);
      navigator.sendBeacon("/hit/beacon", bio.value);
    }
    function post() {
      form.requestSubmit();
      form.submit();
    }
  </script>`;

describe.skipIf(!hasDesktop)("while a password manager's frame keeps the debugger out, an unapproved entry", () => {
  const rig = useNeighbourRig();

  /** Returns once the page has tried to save in every way, and the server has had nothing. */
  async function triedToSave(
    open = (url: string) => rig.open(url, { show: true }),
  ): Promise<{ agent: Agent; tab: Target }> {
    rig.pillion.configure(MODES);
    const agent = await open(on("ask", rig.site.page(PROFILE)));
    const tab = await rig.tabOf(agent);
    onTestFinished(() => tab.close().catch(() => undefined));
    succeeded(await agent.fill("#bio", "Ada"));
    succeeded(await agent.click("#email"));
    await until(async () => (await agent.call("browser_screenshot")).error?.details.reason === "debugger_refused");
    succeeded(await agent.sync());
    await tab.evaluate("save()");
    expect(await writesTo(rig, agent)).toEqual([]);
    await tab.evaluate("post()");
    expect(await writesTo(rig, agent)).toEqual([]);
    return { agent, tab };
  }

  const saved = () => Promise.all([rig.site.waitFor("fetch"), rig.site.waitFor("xhr")]);

  test("is saved once the person allows the next step", async () => {
    const { agent, tab } = await triedToSave();
    const filling = agent.fill("#email", "ada@example.com");
    expect(await ApprovalPopup.answer(rig, "Allow once")).toMatch(/Bio\nAda/);
    succeeded(await filling);
    await saved();
    expect(await tab.evaluate("isUntouched()")).toBe(true);
  });

  test("is sent by the agent's click that the person allows", async () => {
    const { agent } = await triedToSave();
    const clicking = agent.click("#send");
    await ApprovalPopup.answer(rig, "Allow once");
    succeeded(await clicking);
    expect(await rig.site.waitFor("sent")).toEqual({ bio: "Ada" });
  });

  test("gets its card when the debugger is back", async () => {
    const { agent, tab } = await triedToSave();
    await tab.evaluate("email.onfocus = null; menu.remove()");
    await until(async () => (await agent.call("browser_screenshot")).ok);
    const popup = await ApprovalPopup.open(rig);
    await until(async () => (await popup.text()).includes("2 requests"));
    expect(await writesTo(rig, agent)).toEqual([]);
    await popup.press("Allow once");
    await popup.close();
    await saved();
  });

  test("is sent by the person's own click", async () => {
    const { tab } = await triedToSave();
    await rig.person.click(tab, "#send");
    expect(await rig.site.waitFor("sent")).toEqual({ bio: "Ada" });
  });

  test("waits in a tab that is given back, until the person allows it", async () => {
    const { agent, tab } = await triedToSave();
    succeeded(await lifecycle(agent, "keep"));
    succeeded(await agent.stop());
    await tab.evaluate(`fetch("/later").then(() => 0)`);
    expect(await writesTo(rig)).toEqual([]);
    await ApprovalPopup.answer(rig, "Allow");
    await saved();
    expect(await tab.evaluate("isUntouched()")).toBe(true);
  });

  test("is not saved by a click after the person has declined it", async () => {
    const { agent, tab } = await triedToSave(async (url) => (await adopted(rig, url)).agent);
    const { tabId } = agent;
    succeeded(await lifecycle(agent, "release_adopted"));
    await ApprovalPopup.answer(rig, "Decline");
    await until(async () => (await adopt(agent, tabId)).error.code === "FORBIDDEN");
    await rig.person.click(tab, "h1");
    await until(() => tab.evaluate("isUntouched()"));
    await tab.evaluate(`fetch("/later").then(() => 0)`);
    expect(await writesTo(rig)).toEqual([]);
  });

  test("is not saved as its tab is closed", async () => {
    const { agent, tab } = await triedToSave();
    await tab.evaluate("onpagehide = save; 0");
    succeeded(await agent.stop());
    await until(async () => !(await rig.browser.tabs()).some(({ targetId }) => targetId === tab.id));
    expect(await writesTo(rig, await rig.open("<h1>Next</h1>"))).toEqual([]);
  });
});
