import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { type Chromium, hasDesktop, rig as startRig, until } from "../support/index.ts";
import { Target } from "../support/target.ts";
import { Directory, layout, member, PARTS } from "./directory.ts";
import { kill, killDaemon, LONG, type Register, runUnder } from "./faults.ts";

async function prepare(...args: Parameters<typeof startRig>) {
  const rig = await startRig(...args);
  onTestFinished(() => rig.close());
  return { rig, directory: new Directory(rig.site) };
}

const rowsOf = (directory: Directory): Register => ({
  flow: directory.flow(),
  row: (name) => member(name),
  count: async () => directory.members.length,
  names: async () => directory.names,
});

describe.runIf(process.env.PILLION_EVERY_LINK && process.platform !== "win32")(
  "no row is saved twice, and each is accounted for",
  LONG,
  () => {
    test("with --parallel 4 over an endpoint that starts a browser for each connection", async () => {
      const { rig, directory } = await prepare("launch");
      const live = new Set<Chromium>();
      let most = 0;
      const endpoint = new WebSocketServer({ port: 0, host: "127.0.0.1" }).on("connection", (client) => {
        const connected = rig.startBrowser().then(async (browser) => {
          const socket = new WebSocket(browser.wsUrl, { perMessageDeflate: false });
          socket
            .on("message", (data) => client.send(String(data)))
            .on("error", () => undefined)
            .on("close", () => client.terminate());
          await once(socket, "open");
          most = Math.max(most, live.add(browser).size);
          return { browser, socket };
        });
        client.on("message", async (data) => (await connected).socket.send(String(data)));
        client.on("close", async () => {
          const { browser } = await connected;
          live.delete(browser);
          await browser.close();
        });
      });
      onTestFinished(() => endpoint.close());
      await once(endpoint, "listening");
      const faults = {
        browser: () => kill([...live].at(-1)!),
        daemon: () => killDaemon(rig),
        first: () => kill([...live][0]!),
      };
      const url = `ws://127.0.0.1:${(endpoint.address() as AddressInfo).port}/`;

      await runUnder(faults, 5, rig, rowsOf(directory), ["--parallel", "4", "--mode", "cdp", "--cdp-url", url]);
      expect(most).toBeGreaterThanOrEqual(4);
    });

    test.runIf(hasDesktop)("while the person holds, types, and sends a row themselves", async () => {
      const { rig, directory } = await prepare("extension", { headed: true });
      const { person, browser } = rig;
      // Every page has the form, so the person can use it whichever one they stop at.
      const { answer } = directory;
      directory.answer = (name, number) => answer(name, number) + layout({ ...PARTS, heading: "" });
      const whileHolding = (act: (tab: Target) => Promise<unknown>) => async () => {
        const control = async () => (await rig.cli("status", "--json")).json.data;
        const worker = await browser.worker();
        await worker.evaluate(`chrome.tabs.update(${(await control()).tab_id}, { active: true })`);
        await until(async () => {
          if ((await control()).control === "held") return true;
          await person.key("alt+shift+h");
          return false;
        });
        const { targetId } = await worker.evaluate(
          `chrome.debugger.getTargets().then((all) => ({ targetId: all.find(({ tabId }) => tabId === ${(await control()).tab_id}).id }))`,
        );
        const tab = new Target(browser.cdp, targetId);
        await act(tab);
        await person.click(tab, { role: "button", name: "Hand back" });
        await until(async () => (await control()).control !== "held");
      };
      const faults = {
        hold: whileHolding(async () => undefined),
        send: whileHolding((tab) => person.click(tab, "#add")),
        type: whileHolding(async (tab) => {
          await person.clickInto(tab, "#email");
          await person.type("mine");
          // A key can move the badge, and a button that has just moved takes no press.
          await until(() => tab.evaluate(`email.value.includes("mine")`));
        }),
      };

      const states = await runUnder(faults, 6, rig, rowsOf(directory), []);
      const done = states.filter(({ state }) => state === "done").map(({ name }) => member(name));
      expect(directory.members).toEqual(expect.arrayContaining(done));
    });
  },
);
