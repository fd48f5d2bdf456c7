import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { expectRefusal, succeeded, until } from "../support/index.ts";
import { menuShown } from "../support/neighbour.ts";
import { eachPlace, expectWarning, navigate } from "./places.ts";

const LOGIN = `<form method="post" action="/hit/login">
  <input name="email" aria-label="Email" oninput="hit('input', value)">
  <input name="password" type="password" aria-label="Password">
  <label><input type="checkbox" name="stay"> Stay signed in</label><button>Sign in</button></form>`;

eachPlace(
  ({ rig, open, name }) => {
    describe.each(["focus", "always"] as const)("a password manager's frame, shown: %s", (when) => {
      test("a login is filled with the first view's refs and context, and no input is sent twice", async () => {
        const agent = await open(menuShown(when) + LOGIN);
        const { contextId } = agent;
        succeeded(await agent.fill(agent.ref("textbox", "Email"), "kim@example.test"));
        succeeded(await agent.act({ action: "type", target: agent.ref("textbox", "Password"), value: "made-up-1" }));
        succeeded(await agent.act({ action: "check", target: agent.ref("checkbox", /Stay/), checked: true }));
        expect(agent.contextId).toBe(contextId);
        expect(succeeded(await agent.click(agent.ref("button", "Sign in"))).data.sync.view).toContain("Received login");

        expect(rig.site.hits("login")).toEqual([{ email: "kim@example.test", password: "made-up-1", stay: "on" }]);
        expect(rig.site.hits("input")).toEqual(["kim@example.test"]);
        expect(succeeded(await agent.call("browser_screenshot")).images).toHaveLength(1);
      });

      test("a checkout with a card frame is filled in one call, and sent with Enter", async () => {
        const card = rig.site.crossOriginPage(`<input aria-label="Card" oninput="hit('card', value)">`);
        const agent = await open(`${menuShown(when)}<form method="post" action="/hit/order">
          <input name="name" aria-label="Name"><select name="land" aria-label="Country"><option>Peru<option>Chile</select>
          <textarea name="note" aria-label="Note"></textarea><iframe src="${card}"></iframe><button>Order</button></form>`);
        agent.view = await until(async () => /.*Card.*/s.exec(await agent.read())?.[0]);
        const steps = [
          { action: "fill", target: agent.ref("textbox", "Name"), value: "Kim Lee" },
          { action: "select", target: agent.ref("combobox", "Country"), value: "Chile" },
          { action: "fill", target: agent.ref("textbox", "Note"), value: "Ring\ntwice" },
          { action: "fill", target: agent.ref("textbox", "Card"), value: "4111" },
          { action: "press", target: agent.ref("textbox", "Name"), key: "Enter" },
        ];
        succeeded(await agent.act({ steps }));

        expect(await rig.site.waitFor("order")).toEqual({ name: "Kim Lee", land: "Chile", note: "Ring\r\ntwice" });
        expect(rig.site.hits("card")).toEqual(["4111"]);
      });
    });

    test("simulated input says so, is guarded, and leaves the other extension's frame alone", async () => {
      const agent = await open(`${menuShown("always")}
        <button id="mail" onclick="hit('sent')">Archive</button>
        <button onclick="hit('done', Boolean(document.getElementById('menu')))">Done</button>`);
      await until(async () => (await agent.call("browser_screenshot")).error?.details.reason === "debugger_refused");

      await (await rig.tabOf(agent)).evaluate("mail.textContent = 'Send'");
      expectRefusal(await agent.click(agent.ref("button", "Archive")), "TARGET_CHANGED");
      expectWarning(await agent.click(agent.ref("button", "Done"), { as_seen: false }), /simulated/);
      expect([await rig.site.waitFor("done"), rig.site.hits("sent")]).toEqual([true, []]);
    });

    test("a download is saved, or reported with its path, without the debugger", async () => {
      const url = rig.site.route("/export", (_request, response) => {
        response.writeHead(200, { "content-disposition": "attachment; filename=export.csv" }).end("a,b");
      });
      const agent = await open(`${menuShown("always")}<a href="${url}">Export</a>`);
      const saved = [
        await agent.act({ action: "download", target: "a" }),
        await agent.act({ action: "download", url }),
      ];
      // The browser lets a tab begin only one download without real input.
      const second = await open(`${menuShown("always")}<a href="${url}">Export</a>`);
      const clicked = succeeded(await second.click("a")).data.download;
      const { path } = clicked ?? (await until(async () => (await second.sync()).data.download));
      for (const each of [path, ...saved.map((reply) => succeeded(reply).data.file.path)])
        expect(readFileSync(each, "utf8")).toBe("a,b");
    });

    test("reloading, going back, reading, asking for help and closing need no debugger", async () => {
      const second = rig.site.page(`${menuShown("always")}<h1>Second</h1>${LOGIN}`);
      const agent = await open(`${menuShown("always")}<h1>First</h1><a href="${second}">Mail</a>`);
      expect(succeeded(await agent.click("a")).data.sync.view).toContain("Second");
      expect(succeeded(await navigate(agent, "reload")).data.view).toContain("Second");
      expect(succeeded(await agent.call("browser_scan", { format: "text" })).data.content).toContain("Second");
      expect(succeeded(await navigate(agent, "back")).data.view).toContain("First");
      expect(succeeded(await agent.goto(second)).data.view).toContain("Second");

      const until = [{ target: "form", field: "exists", equals: false }];
      succeeded(await agent.call("browser_session", { action: "request_help", message: "Sign in.", until }));
      await (await rig.tabOf(agent)).evaluate("document.forms[0].remove()");
      expect(succeeded(await agent.call("browser_session", { action: "wait_user" })).data.ready).toBe(true);
      succeeded(await agent.sync());
      if (name === "adopted") return;
      succeeded(await agent.call("browser_tab_lifecycle", { action: "close", context_id: agent.contextId }));
      expect((await rig.browser.tabs()).map(({ url }) => url)).not.toContain(second);
    });

    test.runIf(name === "adopted")("the person still takes over, and their navigation suspends the tab", async () => {
      const agent = await open(menuShown("always") + LOGIN);
      const tab = await rig.tabOf(agent);
      await rig.person.clickInto(tab, "[name=email]");
      await rig.person.type("me");
      await rig.site.waitFor("input", 2);
      expect((await agent.fill("[name=email]", "agent")).error.code).toMatch(/USER_ACTIVE|CONTEXT_REVOKED/);
      expect(rig.site.hits("input")).toEqual(["m", "me"]);

      await tab.goto(rig.site.page("<h1>Statements</h1>"));
      await until(async () => (await agent.sync()).error?.code === "ADOPTED_TAB_SUSPENDED");
    });
  },
  { launch: false },
);
