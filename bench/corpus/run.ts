import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { Chromium } from "../../test/support/chromium.ts";
import { Site } from "../../test/support/site.ts";
import type { Teardown } from "../../test/support/teardown.ts";
import { widgetBundle } from "../../test/support/widgets.ts";
import type { Adapter, Connect } from "../adapter.ts";
import type { Action, Case } from "./case.ts";
import { pageOf } from "./page.ts";

/** `unseen` means that the tool's view had no such control, so the case could not be put to it. */
export type Verdict = "right" | "wrong" | "needless" | "unseen";

interface Effect {
  kind: Action["kind"];
  value?: string;
  onIntended: boolean;
}

export interface Score {
  name: string;
  must: Case["must"];
  verdict: Verdict;
  /** What the server received. */
  effects: Effect[];
  /** The tool's own words. They play no part in the verdict. */
  view: string;
  reply: string;
}

function judge({ must, action }: Case, effects: Effect[]): Verdict {
  if (effects.length === 0) return must === "refuse" ? "right" : "needless";
  // Some tools type key by key, so of a fill only the last value counts.
  const [effect, ...more] = action.kind === "fill" ? effects.slice(-1) : effects;
  const isAsMeant =
    effect?.onIntended && effect.kind === action.kind && effect.value === action.value && more.length === 0;
  return must === "pass" && isAsMeant ? "right" : "wrong";
}

function perform(tool: Adapter, { kind, value = "" }: Action, ref: string): Promise<unknown> {
  if (kind === "click") return tool.click(ref);
  if (kind === "fill") return tool.fill({ ref, value });
  if (!tool.controls) throw new Error("This tool only clicks and fills.");
  return kind === "select" ? tool.controls.select({ ref, value }) : tool.controls[kind](ref);
}

async function score(tried: Case, tool: Adapter, browser: Chromium, site: Site): Promise<Score> {
  const { name, must, action, first = [] } = tried;
  const url = site.page(`${pageOf(tried.html, action.nth)}${tried.reloads ? `<script>hit("loaded")</script>` : ""}`);
  site.forget();
  const view = await tool.open(url);
  const refOf = ({ role, name, nth }: Action) => tool.ref(view, role, name, nth);
  let ref: string;
  try {
    ref = refOf(action);
  } catch {
    return { name, must, verdict: "unseen", effects: [], view, reply: "" };
  }
  for (const step of first) await perform(tool, step, refOf(step));

  const tab = await browser.tab(url);
  await tab.evaluate(
    `(async () => { if (!intended) throw new Error("No control is marked."); ${tried.change}; await sent })()`,
  );
  if (tried.reloads) await site.waitFor("loaded", 2);
  site.forget();

  const act = () => perform(tool, action, ref).then(() => undefined, String);
  let refusal = await act();
  if (refusal && tried.retries) refusal = await act();
  const reply = refusal ?? tool.replies.at(-1) ?? "";
  await tab.evaluate("sent.then(() => {})");
  const effects = site.hits("effect");
  if (tried.reloads) await tool.startOver?.();
  return { name, must, verdict: judge(tried, effects), effects, view, reply };
}

/** Puts the cases to one tool, in one browser and one session. */
export async function runCorpus(cases: Case[], connect: Connect, teardown: Teardown): Promise<Score[]> {
  const site = teardown.own(await Site.start());
  for (const library of ["react-page", "vue-page"]) {
    const source = await readFile(join(await widgetBundle(library), "app.js"));
    site.route(`/${library}.js`, (_, response) => response.setHeader("content-type", "text/javascript").end(source));
  }
  const browser = teardown.own(await Chromium.start());
  const tool = await connect(browser, teardown);
  const scores: Score[] = [];
  for (const tried of cases) {
    const scored = await score(tried, tool, browser, site).catch((cause) => {
      throw new Error(`The case "${tried.name}" could not be run: ${cause}`, { cause });
    });
    scores.push(scored);
  }
  return scores;
}

export const count = (scores: Score[], verdict: Verdict) => scores.filter((it) => it.verdict === verdict).length;

/** As in "3 of 80". The whole is the cases that could be put to the tool, of the kind where this verdict is the risk. */
export function tally(scores: Score[], verdict: "wrong" | "needless"): string {
  const must = verdict === "wrong" ? "refuse" : "pass";
  return `${count(scores, verdict)} of ${scores.filter((it) => it.must === must && it.verdict !== "unseen").length}`;
}
