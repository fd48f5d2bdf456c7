import { describe, expect, test } from "vitest";
import { adoptTabAt } from "../support/adoption.ts";
import { type Agent, expectRefusal, succeeded, until, useRig } from "../support/index.ts";
import { eachPlace, expectWarning, isThorough, navigate, untrustedSite, useTeardown } from "./places.ts";

const teardown = useTeardown();
/** A call that waited for the page would run into this. */
const PROMPTLY = { timeout_ms: 5_000 };

eachPlace(({ rig, open, name }) => {
  test("a certificate warning is named, never passed, and can be left or closed", async () => {
    const requested: string[] = [];
    const url = await untrustedSite(teardown, requested);
    const agent = await open(`<h1>Start</h1><a href="${url}">Admin</a>`);

    expectWarning(await agent.click("a", PROMPTLY), /certificate.*person/);
    expectWarning(await agent.sync(PROMPTLY), /certificate/);
    expectRefusal(await agent.call("browser_screenshot", PROMPTLY), "ACTION_FAILED", "certificate_warning");
    expectRefusal(await agent.click("#details-button", PROMPTLY), "ACTION_FAILED", "certificate_warning");
    expect(succeeded(await navigate(agent, "back")).data.view).toContain("Start");

    const direct = await agent.goto(url, PROMPTLY);
    expectRefusal(direct, "ACTION_FAILED", "navigation_failed", "committed");
    expect(direct.error.message).toContain("certificate");
    expect(succeeded(await agent.goto(rig.site.page("<h1>Away</h1>"))).data.view).toContain("Away");
    await agent.goto(url, PROMPTLY);
    if (name !== "adopted") {
      succeeded(await agent.call("browser_tab_lifecycle", { action: "close", ...PROMPTLY }));
      const { tabs } = succeeded(await agent.call("browser_tab_lifecycle", { action: "list" })).data;
      expect(tabs).not.toContainEqual(expect.objectContaining({ url }));
    }
    expect(requested).toEqual([]);
  });

  test("a login prompt is named, and the tab is kept for the person", async () => {
    const url = rig.site.route(`/private/${name}`, ({ headers }, response) =>
      headers.authorization
        ? "<h1>Inside</h1>"
        : void response.writeHead(401, { "www-authenticate": `Basic realm="${name}"` }).end(),
    );
    const agent = await open(`<h1>Start</h1><a href="${url}">Private</a>`);
    expectWarning(await agent.click("a", PROMPTLY), /login.*request_help/);
    expectRefusal(await agent.call("browser_extract", PROMPTLY), "ACTION_FAILED", "login_prompt");
    expect(succeeded(await navigate(agent, "back")).data.view).toContain("Start");

    const started = await rig.open(url);
    expectWarning(started.started, /login/);
    succeeded(await started.call("browser_session", { action: "request_help", message: "Please sign in." }));
  });

  /** The browser prerenders nothing for a tab that a debugger is attached to, so the test's own stays out. */
  async function adoptPrerendering(html: string): Promise<Agent> {
    const url = rig.site.page(html);
    await (await rig.browser.worker()).evaluate(`chrome.tabs.create({ url: "${url}" })`);
    await rig.site.waitFor("loaded");
    return adoptTabAt(rig, url);
  }

  test("a prerendered page is worked in like any other", async () => {
    const next = rig.site.page(`<script>hit("loaded")</script><button onclick="hit('go')">Go</button>`);
    const rules = JSON.stringify({ prerender: [{ urls: [next], eagerness: "immediate" }] });
    const html = `<script type="speculationrules">${rules}</script><a href="${next}">Two</a>`;
    const agent = await (name === "adopted" ? adoptPrerendering(html) : open(html));

    const reply = succeeded(await agent.click("a", PROMPTLY));
    expect(reply.page.url).toBe(next);
    succeeded(await agent.click(agent.ref("button", "Go")));
    await rig.site.waitFor("go");
    expect(succeeded(await agent.goto(rig.site.page("<h1>Third</h1>"))).data.view).toContain("Third");
  });
});

describe.runIf(isThorough)("extension link", () => {
  const rig = useRig("extension");

  test("a reload of Pillion's extension is named as the cause of a lost tab", async () => {
    const agent = await rig.open("<h1>Work</h1>");
    await rig.browser.loadExtension();
    const lost = await until(async () => {
      const { error } = await agent.sync(PROMPTLY);
      return error?.code === "TAB_LOST" && error;
    });
    for (const error of [lost, (await agent.sync()).error]) {
      expect(error.message).toContain("reloaded");
      expect(JSON.stringify(error)).not.toContain("password manager");
    }
  });
});
