import { once } from "node:events";
import { readFileSync } from "node:fs";
import type { AddressInfo } from "node:net";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { WebSocket, WebSocketServer } from "ws";
import { type Chromium, hasDesktop, type Rig, rig as startRig, Teardown, until } from "../support/index.ts";
import { Target } from "../support/target.ts";
import { csvOf, Directory, layout, member, PARTS, put } from "./directory.ts";

const ROWS = Number(process.env.PILLION_FLOW_ROWS ?? 200);
const LONG = { timeout: 600_000 };

type Faults = Record<string, () => Promise<unknown>>;

async function prepare(...args: Parameters<typeof startRig>) {
  const rig = await startRig(...args);
  onTestFinished(() => rig.close());
  return { rig, directory: new Directory(rig.site) };
}

async function kill({ cdp }: Chromium): Promise<void> {
  const { processInfo } = await cdp.send("SystemInfo.getProcessInfo");
  process.kill(processInfo.find(({ type }) => type === "browser")!.id, "SIGKILL");
}

const killDaemon = async ({ pillion }: Rig) => process.kill((await pillion.daemonPid())!, "SIGKILL");

/** Runs the rows by one shell command, with a fault a random moment after every few of them, and judges by the server. */
async function runUnder(faults: Faults, count: number, rig: Rig, directory: Directory, flags: string[]) {
  const names = Array.from({ length: ROWS }, (_, index) => `Member${index}x`);
  const files = [
    put(rig, "flow.json", directory.flow()),
    "--rows",
    put(rig, "rows.csv", csvOf(names.map((name) => member(name)))),
  ];
  const run = () => rig.cli("flow", "run", ...files, "--output", "out.json", "--json", ...flags);
  let isOver = false;
  const command = run().finally(() => (isOver = true));
  const delays = fc.sample(fc.nat(250), { seed: 18, numRuns: count, unbiased: true });
  let inflicted = 0;
  for (const [index, ms] of delays.entries()) {
    const due = Math.max(directory.members.length + 1, Math.floor(((index + 0.5) * ROWS * 0.85) / count));
    for (let saved = 0; !isOver && saved < due; saved = directory.members.length) {
      await until(() => isOver || directory.members.length > saved, 70_000).catch(async () => {
        expect.fail(`The run has stalled after ${index} faults: ${(await rig.cli("sessions", "--json")).stdout}`);
      });
    }
    if (isOver) break;
    await pause(ms);
    await Object.values(faults)[index % Object.keys(faults).length]!();
    inflicted++;
  }
  const { code, json } = await command;
  const states: { name: string; state: string }[] = JSON.parse(readFileSync(join(rig.pillion.cwd, "out.json"), "utf8"));
  const named = (state: string) => states.filter((row) => row.state === state).map(({ name }) => name);
  const saved = directory.names;
  console.info(
    `${inflicted} faults: ${named("done").length} done, ${named("unknown").length} unknown, ${saved.length} saved.`,
  );

  expect([...named("done"), ...named("unknown")].sort(), JSON.stringify([json.error, json.data?.problems])).toEqual(
    names.toSorted(),
  );
  expect(saved).toEqual([...new Set(saved)]);
  expect(saved).toEqual(expect.arrayContaining(named("done")));
  expect(inflicted).toBeGreaterThan(count / 2);
  expect(named("done").length).toBeGreaterThan(ROWS / 2);
  expect(code === 0).toBe(named("done").length === ROWS);
  await run();
  expect(directory.names).toEqual(saved);
  return states;
}

describe.runIf(process.env.PILLION_EVERY_LINK && process.platform !== "win32")(
  "no row is saved twice, and each is accounted for",
  LONG,
  () => {
    test("while the daemon, the extension's worker and the browser are killed", async () => {
      const { rig, directory } = await prepare("extension");
      const teardown = new Teardown();
      onTestFinished(() => teardown.close());
      const profile = teardown.tempFolder("profile");
      await rig.browser.close();
      let browser = teardown.own(await rig.startBrowser({ profile }));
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
          browser = teardown.own(await rig.startBrowser({ profile }));
        },
      };

      await runUnder(faults, 12, rig, directory, ["--browser", name]);
    });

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

      await runUnder(faults, 5, rig, directory, ["--parallel", "4", "--mode", "cdp", "--cdp-url", url]);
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
      };
      const faults = {
        hold: whileHolding(async () => undefined),
        send: whileHolding((tab) => person.click(tab, "#add")),
        type: whileHolding(async (tab) => {
          await person.clickInto(tab, "#email");
          await person.type("mine");
        }),
      };

      const states = await runUnder(faults, 6, rig, directory, []);
      const done = states.filter(({ state }) => state === "done").map(({ name }) => member(name));
      expect(directory.members).toEqual(expect.arrayContaining(done));
    });
  },
);
