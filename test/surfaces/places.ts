import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:https";
import { join } from "node:path";
import { afterAll, describe, expect } from "vitest";
import { adopted } from "../support/adoption.ts";
import { type Agent, hasDesktop, type Reply, type Rig, succeeded, Teardown, useRig } from "../support/index.ts";
import { neighbourExtension } from "../support/neighbour.ts";
import { listenOnLoopback } from "../support/ports.ts";

/** These tests need a window and take minutes in all, so only `npm run verify` runs them. */
export const isThorough = hasDesktop && Boolean(process.env.PILLION_EVERY_LINK);

/** A kind of tab that an agent works in. */
export interface Place {
  name: "background" | "adopted" | "launch";
  rig: Rig;
  open(html: string): Promise<Agent>;
}

export function useTeardown(): Teardown {
  const teardown = new Teardown();
  afterAll(() => teardown.close());
  return teardown;
}

/** A headed browser with Pillion's extension and the neighbour. */
export function useNeighbourRig(extensions: string[] = [], flags: string[] = []): Rig {
  const folders = [neighbourExtension(useTeardown()), ...extensions];
  return useRig("extension", { headed: true, flags: [`--load-extension=${folders.join()}`, ...flags] });
}

export function extensionPlaces(rig: Rig): Place[] {
  return [
    { name: "background", rig, open: (html) => rig.open(html) },
    { name: "adopted", rig, open: async (html) => (await adopted(rig, html)).agent },
  ];
}

/** Declares the same tests for a background tab, an adopted one, and a launched browser. */
export function eachPlace(declareTests: (place: Place) => void, { launch = true } = {}): void {
  describe.runIf(isThorough)("extension link", () => {
    for (const place of extensionPlaces(useNeighbourRig())) describe(`${place.name} tab`, () => declareTests(place));
  });
  describe.runIf(isThorough && launch)("launch link", () => {
    const HOME = useTeardown().tempFolder("user");
    const rig = useRig("launch", { headed: true, env: { HOME, USERPROFILE: HOME } });
    declareTests({ name: "launch", rig, open: (html) => rig.open(html) });
  });
}

/** The address of a server whose certificate no browser trusts. It notes the paths that are asked for. */
export async function untrustedSite(teardown: Teardown, requested: string[] = []): Promise<string> {
  const [key, cert] = ["key.pem", "cert.pem"].map((name) => join(teardown.tempFolder("tls"), name)) as [string, string];
  const request = [
    "req",
    "-x509",
    "-newkey",
    "ec",
    "-pkeyopt",
    "ec_paramgen_curve:P-256",
    "-nodes",
    "-subj",
    "/CN=test",
    "-days",
    "1",
  ];
  execFileSync("openssl", [...request, "-keyout", key, "-out", cert], { stdio: "ignore" });
  const server = createServer({ key: readFileSync(key), cert: readFileSync(cert) }, ({ url = "" }, response) => {
    requested.push(url);
    response.writeHead(200, { "content-type": "text/html" }).end("<h1>Inside</h1>");
  });
  teardown.defer(() => {
    server.closeAllConnections();
    return once(server.close(), "close");
  });
  return `https://127.0.0.1:${await listenOnLoopback(server)}/`;
}

export function expectWarning(reply: Reply, words: RegExp): void {
  expect(succeeded(reply).warnings?.join("\n") ?? "").toMatch(words);
}

export function navigate(agent: Agent, action: "back" | "forward" | "reload"): Promise<Reply> {
  return agent.call("browser_navigate", { action, context_id: agent.contextId });
}
