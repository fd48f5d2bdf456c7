import { Chromium } from "../test/support/chromium.ts";
import { Display, hasDesktop } from "../test/support/display.ts";
import type { Teardown } from "../test/support/teardown.ts";
import type { Connect } from "./adapter.ts";
import { agentBrowser } from "./adapters/agent-browser.ts";
import { chromeDevtools } from "./adapters/chrome-devtools.ts";
import { pillion, pillionWithExtension } from "./adapters/pillion.ts";
import { playwright } from "./adapters/playwright.ts";
import { rawCdp } from "./adapters/raw-cdp.ts";

const subjects = { pillion: pillionWithExtension, "pillion-cdp": pillion };
const peers = { "agent-browser": agentBrowser, playwright, "chrome-devtools": chromeDevtools };

export type Subject = keyof typeof subjects;

/** Pillion as people use it, through the extension. */
export const SUBJECT: Subject = "pillion";
export const SUBJECTS = Object.keys(subjects) as Subject[];

/** The tools that Pillion's goals are set against. Raw CDP is the floor, not a peer. */
export const PEERS = Object.keys(peers);

export const TOOLS: [name: string, connect: Connect][] = Object.entries({ ...subjects, ...peers, raw: rawCdp });

/** A browser with a window, as people have it, on a display of its own. Where none can be made, it is headless. */
export async function startBrowser(teardown: Teardown): Promise<Chromium> {
  const display = hasDesktop ? teardown.own(await Display.start()) : undefined;
  return teardown.own(await Chromium.start({ display }));
}
