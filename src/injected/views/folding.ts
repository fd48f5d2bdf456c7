import { clip } from "../../primitives/text.ts";
import { NOTES, withoutRefNumbers } from "../../protocol/reading.ts";
import type { Dom } from "../dom/dom.ts";
import { closest } from "../dom/flat-tree.ts";
import { ALERTS } from "./alerts.ts";
import { escapePageText } from "./marks.ts";
import { type Line, textsOf, wordsOf } from "./printed-lines.ts";

/** Folds the header, menus and footer that a page shares with the one before it, which the agent has just been shown. */

const MIN_CONTROLS = 4;
const NAMES_GIVEN = 3;
/** A line with more words than this beside its controls is there to be read. */
const MAX_OTHER_CHARS = 24;
/** How far down the page a bar of tabs at the top of the main content may reach. */
const MAX_HEADER_PX = 200;
const MENU_ROLES = /^(?:link|button|clickable|menuitem|tab|treeitem|searchbox)$/;
const MAIN = "main,[role=main]";
const LANDMARKS = "nav,header,footer,[role=navigation],[role=banner],[role=contentinfo]";
const NEVER_FOLDED = `${ALERTS},dialog,[role=dialog],[role=alertdialog],article,h1`;

export interface Folding {
  text: string;
  /** The lines that are still printed. */
  kept: Line[];
  /** The text of those that are not. */
  folded: string[];
}

export function foldRepeated(dom: Dom, written: string, lines: Line[], lastPage: string[]): Folding {
  // The link that was the current one on the last page is not news for being so no longer.
  const known = new Set(lastPage.flatMap((line) => [line, line.replace(/; (?:current|selected|focused)/g, "")]));
  const texts = textsOf(lines, written);
  const isAroundContent = placeTest(dom, lines);
  const output = [...texts];
  const folded = new Set<Line>();
  let run: number[] = [];
  const endRun = (): void => {
    const [first] = run;
    const inRun = run.flatMap((place) => lines[place] ?? []);
    const names = inRun.flatMap(({ pieces }) => pieces.flatMap(({ described }) => described?.name ?? []));
    const isMostlyNew = (run.at(-1) ?? 0) - (first ?? 0) >= run.length * 2;
    if (first !== undefined && names.length >= MIN_CONTROLS && !isMostlyNew) {
      for (const place of run) output[place] = "";
      for (const line of inRun) folded.add(line);
      output[first] = summaryOf(names);
    }
    run = [];
  };
  for (const [place, line] of lines.entries()) {
    if (!isAroundContent(line)) endRun();
    else if (known.has(withoutRefNumbers(texts[place] ?? "")) && isMenuLine(line)) run.push(place);
  }
  endRun();
  return {
    text: output.filter(Boolean).join("\n"),
    kept: lines.filter((line) => !folded.has(line)),
    folded: texts.filter((_text, place) => lines[place] && folded.has(lines[place])),
  };
}

function summaryOf(names: string[]): string {
  const named = names.filter(Boolean);
  // The first few are often links for the keyboard, so the names come from all along the run.
  const step = Math.max(1, Math.floor(named.length / (NAMES_GIVEN + 1)));
  const some = named.filter((_name, index) => (index + 1) % step === 0).slice(0, NAMES_GIVEN);
  const examples = escapePageText(some.map((name) => clip(name, 24)).join(", "));
  return `${NOTES.folded} ${names.length} controls such as ${examples}; use words or query`;
}

function isMenuLine({ pieces }: Line): boolean {
  const controls = pieces.flatMap(({ described }) => described ?? []);
  if (controls.length === 0 || !controls.every(({ role }) => MENU_ROLES.test(role))) return false;
  if (wordsOf(pieces.filter(({ described }) => !described)).length > MAX_OTHER_CHARS) return false;
  // An amount must be shown on the page where it may be paid.
  if (pieces.some(({ text }) => /\p{Sc}|value=/u.test(text))) return false;
  return !pieces.some(({ node }) => closest(node, (each) => each !== document.body && each.matches(NEVER_FOLDED)));
}

/** Gives a test of whether a line lies around the page's own content. It must be asked of the lines in their order. */
function placeTest(dom: Dom, lines: Line[]): (line: Line) => boolean {
  const hasMain = dom.mutations.selectAll(MAIN.split(",")).length > 0;
  const [title] = hasMain ? [] : dom.mutations.selectAll(["h1"]);
  let inHeader = true;
  return (line) => {
    const node = line.pieces[0]?.node;
    if (!node) return false;
    const lies = (selector: string): boolean => closest(node, (each) => each.matches(selector)) !== null;
    if (!hasMain)
      return (
        lies(LANDMARKS) || Boolean(title && node.compareDocumentPosition(title) & Node.DOCUMENT_POSITION_FOLLOWING)
      );
    if (!lies(MAIN)) return true;
    inHeader &&= !lies("tr,form,h1,h2,h3") && isInTopBar(line, lines);
    return inHeader;
  };
}

/** Some sites begin their main content with a second header, whose controls stand side by side. */
function isInTopBar(line: Line, lines: Line[]): boolean {
  const boxOf = (each: Line | undefined): DOMRect | undefined => {
    const [first] = each?.pieces ?? [];
    return (first?.described?.element ?? each?.holder)?.getBoundingClientRect();
  };
  const box = boxOf(line);
  if (!box || box.bottom + scrollY > MAX_HEADER_PX) return false;
  const place = lines.indexOf(line);
  const neighbours = [lines[place - 1], lines[place + 1]].map(boxOf);
  return line.pieces.length > 2 || neighbours.some((other) => other && Math.abs(other.top - box.top) < box.height / 2);
}
