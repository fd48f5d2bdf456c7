import { clip } from "../../primitives/text.ts";
import { PillionError } from "../../protocol/errors.ts";
import { formatWords, type Words } from "../../protocol/words.ts";
import type { Dom } from "../dom/dom.ts";
import { contains } from "../dom/flat-tree.ts";
import { describe } from "../dom/names.ts";
import { seenText } from "../dom/visibility.ts";
import { MarkupSearch } from "../words/markup-search.ts";
import { matchName } from "../words/naming.ts";
import { findAnchors, scopesOf, showsPhrase } from "../words/scopes.ts";
import type { Match } from "../words/word-search.ts";
import type { Check } from "./check.ts";

export interface WordsCheckOptions {
  /** The action enters text, which focusing and typing may answer by changing a label or a hint. */
  entersText: boolean;
  /** Whether the page has seen an event of this action that acts. */
  isPressed(): boolean;
}

/** Holds a target's words true of its node at each input event, whatever `as_seen` says. */
export class WordsCheck implements Check {
  readonly #dom: Dom;
  readonly #words: Words;
  readonly #match: Match;
  readonly #options: WordsCheckOptions;
  #checksName = true;
  #checksPlace = true;

  constructor(dom: Dom, words: Words, match: Match, options: WordsCheckOptions) {
    this.#dom = dom;
    this.#words = words;
    this.#match = match;
    this.#options = options;
  }

  verify(): void {
    const { element, place } = this.#match;
    // A field's name may count what has been typed so far.
    if (this.#options.entersText && this.#options.isPressed()) this.#checksName = false;
    if (this.#checksName && !this.#hasName()) {
      const { role, name } = describe(this.#dom, element);
      throw this.#changed("label", `${role} ${name || seenText(element, 300)}`);
    }
    if (this.#checksPlace && place && !this.#isInPlace()) throw this.#changed("record", seenText(place.root, 300));
  }

  /** A press may turn Save into Saving. What a mere hover does is not excused, as nothing has been pressed yet. */
  accept(): void {
    const { entersText, isPressed } = this.#options;
    if (entersText || isPressed()) this.#checksName &&= this.#hasName();
    if (entersText) this.#checksPlace &&= this.#isInPlace();
  }

  acceptStyles(): void {
    this.#checksName &&= this.#hasName();
  }

  #hasName(): boolean {
    return matchName(this.#dom, this.#match.element, this.#words) !== undefined;
  }

  #isInPlace(): boolean {
    const { element, place } = this.#match;
    const { within } = this.#words;
    if (!place || within === undefined) return true;
    const { page } = place;
    const names = (anchor: Element): boolean =>
      scopesOf(page, anchor).some(({ root, admits }) => contains(root, element) && admits(element));
    if (showsPhrase(this.#dom, place.anchor, within) && names(place.anchor)) return true;
    // The page may have rendered the same words anew.
    return [...findAnchors(this.#dom, MarkupSearch.ofPage(this.#dom).narrowedTo(place.root), within)].some(names);
  }

  #changed(reason: "label" | "record", actual: string): PillionError {
    return new PillionError("TARGET_CHANGED", "The target's words stopped being true of it as the input arrived.", {
      reason,
      ref: this.#dom.refs.refOf(this.#match.element),
      seen: formatWords(this.#words),
      actual: clip(actual, 300),
    });
  }
}
