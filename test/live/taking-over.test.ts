import { setTimeout as pause } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { eachLink, expectRefusal, succeeded, until } from "../support/index.ts";
import { controlBecomes, FIELDS, hearsOfPerson, openShared, waitUser } from "./fixtures.ts";

describe("the person takes over", () => {
  eachLink(
    (rig) => {
      test.each(["the main frame", "a cross-origin frame"])(
        "typing in %s loses nothing, and gains nothing of the agent's",
        async (where) => {
          const inner = rig.site.crossOriginPage(`<textarea id="essay" oninput="hit('essay', this.value)"></textarea>`);
          const { agent, tab, value } = await openShared(rig, `${FIELDS}<iframe src="${inner}"></iframe>`);
          const sentence = "the quick brown fox jumps over the lazy dog";
          succeeded(await agent.fill("#city", "Paris"));
          await (where === "the main frame"
            ? rig.person.clickInto(tab, "#name")
            : rig.person.clickInto(tab, "iframe", "#essay"));
          // The browser sends keys to the old field until the main frame, too, has heard of the click.
          await until(() => tab.evaluate("document.activeElement.id !== 'city'"));

          await rig.person.type(sentence.slice(0, 4));
          let typing = true;
          const typed = rig.person.type(sentence.slice(4)).finally(() => (typing = false));
          const codes = new Set<string | undefined>();
          await controlBecomes(agent, "person");
          do {
            await agent.sync();
            codes.add((await agent.fill("#city", "AGENT")).error?.code);
            codes.add((await agent.act({ action: "type", target: "#name", value: "AGENT" })).error?.code);
          } while (typing);
          await typed;

          await until(
            async () =>
              (where === "the main frame"
                ? await value("name")
                : rig.site
                    .hits("essay")
                    .sort((a, b) => a.length - b.length)
                    .at(-1)) === sentence,
          );
          expect([...codes]).toEqual(["USER_ACTIVE"]);
          expect(await value("city")).toBe("Paris");
        },
      );

      test("a long pause mid-sentence is still their turn, and another window ends it", async () => {
        const { agent, tab, value } = await openShared(rig, FIELDS);
        succeeded(await agent.fill("#city", "Paris"));
        await rig.person.clickInto(tab, "#name");
        await rig.person.type("Ada Love");
        await until(async () => (await value("name")) === "Ada Love");

        expect(succeeded(await waitUser(agent, 1_000)).data).toMatchObject({ ready: false, reason: "editing" });
        expectRefusal(await agent.fill("#name", "Bob"), "USER_ACTIVE", "editing");
        const synced = succeeded(await agent.sync()).data;
        expect([synced.ready, synced.context_id]).toEqual([false, undefined]);

        const left = await rig.person.switchToNewWindow();
        expect(succeeded(await waitUser(agent)).data.ready).toBe(true);
        expect(await value("name")).toBe("Ada Love");
        const tabs = (await rig.browser.tabs()).length;
        await rig.person.key("ctrl+w");
        // The next test's tab would open in a window that is closing.
        await until(async () => (await rig.browser.tabs()).length < tabs);
        await rig.person.switchToWindow(left);
      });

      test("a held key, a drag and a composition each keep control until they end", async () => {
        const { agent, tab } = await openShared(rig, FIELDS);
        const lastsUntil = async (reason: string, end: () => Promise<unknown>) => {
          await until(async () => (await agent.sync()).data.reason === reason);
          expect((await waitUser(agent, 750)).data).toMatchObject({ ready: false, reason });
          expectRefusal(await agent.click("#go"), "USER_ACTIVE", reason);
          await end();
          expect((await waitUser(agent)).data.ready).toBe(true);
        };
        const blank = { x: 600, y: 450 };

        await rig.person.clickAt(blank);
        await rig.person.keyDown("x");
        await lastsUntil("keys_held", () => rig.person.keyUp("x"));
        await rig.person.drag(blank, { x: 700, y: 500 }, { release: false });
        await lastsUntil("dragging", () => rig.person.mouseUp());
        // The machine has no input method, so the composition enters where one would hand it to the browser.
        await rig.person.clickInto(tab, "#name");
        await tab.withCdp((cdp) =>
          cdp.send("Input.imeSetComposition", { text: "にほ", selectionStart: 2, selectionEnd: 2 }),
        );
        await lastsUntil("composing", () => rig.person.clickAt(blank));
        expect(rig.site.hits("go")).toEqual([]);
      });

      test("sync tells what they did, without their password, and the old context is dead", async () => {
        const { agent, tab, value } = await openShared(rig, FIELDS);
        const before = agent.contextId;
        await rig.person.clickInto(tab, "#name");
        await rig.person.type("Ada\t\ts3cret-word\t");
        await until(() => tab.evaluate(`document.activeElement.id === "go"`));
        succeeded(await waitUser(agent));

        expectRefusal(await agent.click("#go"), "CONTEXT_REVOKED", "human_intervention");
        const reply = succeeded(await agent.sync());
        expect(reply.data).toMatchObject({ ready: true, history_complete: true });
        expect(reply.data.activity).toEqual(
          expect.arrayContaining(
            ["textbox Name", "textbox Password"].map((name) => ({ kind: "edit", name, at: expect.any(String) })),
          ),
        );
        expect(reply.data.changes).toMatch(/textbox Name; value="Ada".*textbox Password; filled/s);
        expect(JSON.stringify(reply)).not.toContain("s3cret");
        expectRefusal(await agent.click("#go", { context_id: before }), "CONTEXT_REVOKED", "human_intervention");
        succeeded(await agent.fill("#city", "London"));
        expect([await value("name"), await value("city"), await value("pass")]).toEqual([
          "Ada",
          "London",
          "s3cret-word",
        ]);
      });

      test("moving the mouse and scrolling are only watching; reloading is not", async () => {
        const { agent, tab } = await openShared(
          rig,
          `${FIELDS}<div style="height:5000px"></div><script>hit("loaded")</script>`,
        );
        await rig.person.pointAt(tab, "#go");
        await rig.person.scroll(3);
        await until(() => tab.evaluate("scrollY > 0"));

        succeeded(await agent.click("#go"));
        await rig.site.waitFor("go");
        await rig.person.click(tab, "#go");
        await rig.site.waitFor("go", 2);
        await rig.person.key("F5");
        await rig.site.waitFor("loaded", 2);
        await waitUser(agent);
        await until(async () =>
          (await agent.sync()).data.activity.some(({ kind }: { kind: string }) => kind === "navigation"),
        );
      });

      test("an action that is waiting for its target sends nothing once they step in", async () => {
        const { agent, tab } = await openShared(
          rig,
          `${FIELDS}<button id="late" disabled onclick="hit('late')">Late</button>
          <script>city.onclick = () => (late.disabled = false)</script>`,
        );
        const waiting = agent.click("#late", { timeout_ms: 15_000 });
        await pause(200);
        await rig.person.click(tab, "#city");

        expectRefusal(await waiting, "USER_ACTIVE");
        await waitUser(agent);
        expect(rig.site.hits("late")).toEqual([]);
      });

      test.each(["type", "steps"])("%s sends nothing after they step in, and says how far it got", async (how) => {
        const { agent, tab } = await openShared(
          rig,
          `${FIELDS}<p id="blank">Nothing here</p><script>
          const log = [];
          const slowly = () => { for (const end = Date.now() + 40; Date.now() < end; ); };
          addEventListener("input", () => { log.push("agent"); hit("input"); slowly(); });
          addEventListener("pointerdown", () => log.push("person"));
        </script>`,
        );
        const steps = Array.from({ length: 50 }, (_, index) => ({
          action: "fill",
          target: "#name",
          value: `value ${index}`,
        }));
        const blank = await rig.person.pointAt(tab, "#blank");
        const running = agent.act(
          how === "type" ? { action: "type", target: "#name", value: "x".repeat(200) } : { steps },
        );
        await rig.site.waitFor("input", 2);
        await rig.person.clickAt(blank);

        const reply = await running;
        expectRefusal(reply, "USER_ACTIVE", undefined, "committed");
        await waitUser(agent);
        const { typed, step } = reply.error.details;
        expect(await tab.evaluate("log")).toEqual([...Array(typed ?? step).fill("agent"), "person"]);
      });

      test("a tab that they touched survives stop, and an untouched one does not", async () => {
        const untouched = await rig.open(FIELDS);
        const { agent, tab } = await openShared(rig, FIELDS);
        await rig.person.click(tab, "#go");
        await hearsOfPerson(agent);
        await rig.site.waitFor("go");

        expect(succeeded(await agent.stop()).data).toMatchObject({ kept: [agent.tabId], closed: [] });
        succeeded(await untouched.stop());
        const urls = (await rig.browser.tabs()).map(({ url }) => url);
        expect([urls.includes(agent.url), urls.includes(untouched.url)]).toEqual([true, false]);
        expect(await tab.evaluate(`document.querySelector("pillion-overlay")`)).toBeNull();
      });
    },
    { headed: true, links: ["extension"] },
  );
});
