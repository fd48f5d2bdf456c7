import { EventEmitter } from "node:events";
import { expect, test } from "vitest";
import type { CdpSession } from "../../browser/cdp.ts";
import { REVERSE } from "../../protocol/limits.ts";
import { Hooks } from "./hooks.ts";
import type { Inspector } from "./inspector.ts";
import { Traffic } from "./traffic.ts";

const nothing = (): void => undefined;
const inspector = {
  mayRecord: true,
  credentials: { notice: nothing, learnBody: nothing },
  scripts: { stackOf: () => [], on: nothing },
  page: { frames: { main: { url: "" } }, targets: { onGone: nothing } },
} as unknown as Inspector;

function listening(): { traffic: Traffic; browser: EventEmitter } {
  const [traffic, browser] = [new Traffic(inspector), new EventEmitter()];
  traffic.listen(browser as unknown as CdpSession);
  browser.emit("Network.webSocketCreated", { requestId: "socket", url: "" });
  return { traffic, browser };
}

test("a WebSocket keeps its latest frames, and the start of a long one", () => {
  const { traffic, browser } = listening();
  const receive = (payloadData: string): boolean =>
    browser.emit("Network.webSocketFrameReceived", { requestId: "socket", response: { payloadData } });

  for (let n = 0; n < REVERSE.frames; n++) receive(String(n));
  receive("x".repeat(REVERSE.frameChars + 1));

  const { frames = [], droppedFrames } = traffic.all[0] ?? {};
  expect([frames.length, frames[0]?.data, droppedFrames]).toEqual([REVERSE.frames, "1", 1]);
  expect([frames.at(-1)?.data.length, frames.at(-1)?.length]).toEqual([REVERSE.frameChars, REVERSE.frameChars + 1]);
});

test("the oldest request goes when all are too large, and an open WebSocket stays", () => {
  const { traffic, browser } = listening();
  const request = { url: "", headers: {}, postData: "x".repeat(REVERSE.keptBytes / 10) };

  for (let n = 0; n <= 10; n++)
    browser.emit("Network.requestWillBeSent", { requestId: `${n}`, request, initiator: {} });

  expect([traffic.dropped, ...traffic.all.slice(0, 2).map(({ engineId }) => engineId)]).toEqual([1, "socket", "1"]);
});

test("the oldest record goes when all are too large", () => {
  const hooks = new Hooks(inspector);
  const args = ["x".repeat(REVERSE.keptBytes / 10)];

  for (let n = 0; n < 10; n++) hooks.record("h1", { call: "fetch", args, place: "", stack: [] });

  expect([hooks.dropped, hooks.records.length, hooks.records[0]?.serial]).toEqual([1, 9, 2]);
});
