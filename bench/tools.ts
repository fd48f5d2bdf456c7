import type { Connect } from "./adapter.ts";
import { agentBrowser } from "./adapters/agent-browser.ts";
import { chromeDevtools } from "./adapters/chrome-devtools.ts";
import { pillion } from "./adapters/pillion.ts";
import { playwright } from "./adapters/playwright.ts";
import { rawCdp } from "./adapters/raw-cdp.ts";

const peers = { "agent-browser": agentBrowser, playwright, "chrome-devtools": chromeDevtools };

export const SUBJECT = "pillion";

/** The tools that Pillion's goals are set against. Raw CDP is the floor, not a peer. */
export const PEERS = Object.keys(peers);

export const TOOLS: [name: string, connect: Connect][] = Object.entries({ [SUBJECT]: pillion, ...peers, raw: rawCdp });
