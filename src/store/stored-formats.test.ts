import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { expect, onTestFinished, test } from "vitest";
import { Home } from "./home.ts";
import { extensionId, readPairing } from "./pairing.ts";
import { readSecrets } from "./secrets.ts";
import { readSessionFile } from "./session-file.ts";

/** These files are as version 0.1.0 wrote them. Every later release must open them, so they are never edited. */

function homeWith(name: string, text: string): Home {
  const home = new Home(mkdtempSync(`${tmpdir()}/pillion-formats-`));
  onTestFinished(() => rmSync(home.root, { recursive: true }));
  writeFileSync(home.path(name), text);
  return home;
}

const SESSIONS = `{"schema":"pillion.sessions.v1","bars":{"launch":1798761600000},"browsers":["chrome-3fa2"],"sessions":[
  {"id":"sabcdef","browser":{"mode":"extension","name":"chrome-3fa2"},"starter":"cli","policy":"target","workspace":"shop",
   "task":"order","pinned":"17","stopped":true,"refCeiling":1042,"tabs":[
    {"id":"17","origin":"user_adopted","lease":"0f","keep":false,"touched":true,"held":true,"help":"Enter the code.",
     "policies":{"csp":"keep","dialog":"native","badge":true,"marker":false,"bridge":false,"network":true}}]}]}`;

test("sessions open whole", () => {
  expect(readSessionFile(homeWith("sessions.json", SESSIONS), expect.unreachable)).toEqual(JSON.parse(SESSIONS));
});

test("sessions of a newer release are set aside, not written over", () => {
  const newer = SESSIONS.replace(".v1", ".v2");
  const home = homeWith("sessions.json", newer);

  expect(readSessionFile(home, () => undefined).sessions).toEqual([]);
  expect(readFileSync(home.path("sessions.json.unreadable"), "utf8")).toBe(newer);
  expect(existsSync(home.path("sessions.json"))).toBe(false);
});

test("secrets open whole", () => {
  const text = `{"schema":"pillion.secrets.v1","secrets":[{"name":"shop","origin":"https://shop.example","value":"é\\"1"}]}`;

  expect(readSecrets(homeWith("secrets.json", text))).toEqual([
    { name: "shop", origin: "https://shop.example", value: 'é"1' },
  ]);
});

test("a pairing keeps its extension's id", () => {
  const pairing = readPairing(homeWith("pairing.json", `{"port":17455,"secret":"${"0".repeat(64)}","key":"YWJj"}`));

  expect(pairing && extensionId(pairing)).toBe("lkhibglpipabmpokebebeanofnkocccd");
});
