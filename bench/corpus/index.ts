import type { Case } from "./case.ts";
import { amounts } from "./cases/amounts.ts";
import { controls } from "./cases/controls.ts";
import { livePages } from "./cases/live-pages.ts";
import { records } from "./cases/records.ts";
import { surroundings } from "./cases/surroundings.ts";

/**
 * Pages that change between an agent's look and its action. A model wrote the cases and labelled them, from the rule's
 * description and without reading its implementation.
 */
export const THEMES: { name: string; title: string; cases: Case[] }[] = [
  { name: "controls", title: "Labels, links and routes", cases: controls },
  { name: "records", title: "Rows, cards and other records", cases: records },
  { name: "surroundings", title: "Panes, dialogs, forms and selections", cases: surroundings },
  { name: "amounts", title: "Amounts of money", cases: amounts },
  { name: "live-pages", title: "Clocks, counts and their lookalikes", cases: livePages },
].map((theme) => ({ ...theme, cases: theme.cases.map((it) => ({ ...it, name: `${theme.name}: ${it.name}` })) }));
