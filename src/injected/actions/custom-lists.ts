import { clip } from "../../primitives/text.ts";
import { advice, tool } from "../../protocol/advice.ts";
import { invalid } from "../../protocol/errors.ts";
import type { OptionList } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { allRoots, closest, contains } from "../dom/flat-tree.ts";
import { nameOf } from "../dom/names.ts";
import { takesText } from "../dom/roles.ts";
import { isReadOnly } from "../dom/states.ts";
import { isSeeable } from "../dom/visibility.ts";
import type { Actionability } from "./actionability.ts";
import type { Plan } from "./plan.ts";
import { choose } from "./select-plans.ts";

const OPTIONS = "[role=option],[role=menuitemradio],[role=menuitemcheckbox]";

const LISTS = "[role=listbox],[role=menu]";
const ITEMS = "a,button,li,label,[data-value],[role=menuitem],[role=treeitem]";

/** Selects that the page draws itself, known by their ARIA roles. */
export class CustomLists {
  readonly #dom: Dom;
  readonly #actionability: Actionability;
  /** For each select, the options that were visible while it was closed, and so belong to another. */
  readonly #unrelatedOptions = new WeakMap<Element, WeakSet<Element>>();

  constructor(dom: Dom, actionability: Actionability) {
    this.#dom = dom;
    this.#actionability = actionability;
  }

  /** Opens the list; each option is then an action of its own. */
  planOpening(owner: Element): Plan {
    if (!owner.matches("[role=combobox],[role=listbox],[aria-haspopup],[aria-autocomplete]")) {
      throw invalid("target", "The target is not a list of options.").with({
        recovery: advice`Use ${tool("browser_interact", "click")} on it, and then on the option's ref.`,
      });
    }
    if (isExpanded(owner) || owner.matches("[role=listbox]")) return { gesture: { input: "none" } };
    this.#unrelatedOptions.set(owner, new WeakSet(optionsOnShow()));
    return { gesture: { input: "click", point: this.#actionability.findClickPoint(owner), clicks: 1, button: "left" } };
  }

  /** Looks for `option`, which is one of the `options` asked for, among those that the list shows. */
  listOptions(owner: Element, option: string | undefined, options: string[]): OptionList {
    const dom = this.#dom;
    const namesOf = (each: Element): string[] => optionNames(dom, each);
    const shown = this.#shownOptions(owner);
    const match = option === undefined ? undefined : choose(shown, option, namesOf);
    const wanted = option === undefined ? options.map((each) => choose(shown, each, namesOf)) : shown;
    return {
      ...(match && { match: { ref: dom.refs.refOf(match), chosen: isChosen(match), multiple: isOneOfSeveral(match) } }),
      labels: match ? [] : shown.slice(0, 30).map((each) => clip(nameOf(dom, each, "option"), 60)),
      unwanted: shown
        .filter((each) => !wanted.includes(each) && isChosen(each) && isOneOfSeveral(each))
        .map((each) => dom.refs.refOf(each)),
      searchable: takesText(owner) && !isReadOnly(owner),
      expanded: isExpanded(owner),
    };
  }

  #shownOptions(owner: Element): Element[] {
    const root = owner.getRootNode();
    const ids = `${owner.getAttribute("aria-controls") ?? ""} ${owner.getAttribute("aria-owns") ?? ""}`.match(/\S+/g);
    const named = (ids ?? []).flatMap(
      (id) => (root instanceof Document || root instanceof ShadowRoot ? root.getElementById(id) : null) ?? [],
    );
    const shown = optionsOnShow();
    const lists = [owner, ...named];
    const own = shown.filter((option) => lists.some((list) => contains(list, option)));
    if (own.length === 0)
      own.push(
        ...itemsWithoutRoles([...named, ...owner.querySelectorAll(LISTS), ...(owner.matches(LISTS) ? [owner] : [])]),
      );
    // A select that names its list means that list alone, and a closed one has none: these options are another's.
    const exact = own.length > 0 || ids || owner.matches("[role=listbox],[aria-expanded=false]");
    return exact ? own : shown.filter((option) => !this.#unrelatedOptions.get(owner)?.has(option));
  }
}

function optionsOnShow(): Element[] {
  return allRoots()
    .flatMap((root) => [...root.querySelectorAll(OPTIONS)])
    .filter(isSeeable);
}

/** Some lists hold plain links or rows. Of items within items, the innermost takes the click. */
function itemsWithoutRoles(lists: Element[]): Element[] {
  const items = lists.flatMap((list) => {
    const marked = [...list.querySelectorAll(ITEMS)].filter((item) => !item.querySelector(ITEMS));
    return marked.length > 0 ? marked : [...list.children];
  });
  return [...new Set(items)].filter((item) => isSeeable(item) && /\S/.test(item.textContent));
}

function optionNames(dom: Dom, option: Element): string[] {
  return [
    nameOf(dom, option, "option"),
    // An item may go on to describe itself on a second line.
    option instanceof HTMLElement && !option.matches(OPTIONS) ? (option.innerText.trim().split("\n")[0] ?? "") : "",
    option.getAttribute("data-value") ?? option.getAttribute("value") ?? "",
  ].filter(Boolean);
}

function isExpanded(owner: Element): boolean {
  return owner.getAttribute("aria-expanded") === "true";
}

function isChosen(option: Element): boolean {
  return option.matches("[aria-selected=true],[aria-checked=true]");
}

/** Whether a click on the option toggles it, and leaves the others as they are. */
function isOneOfSeveral(option: Element): boolean {
  return closest(option, (each) => each.matches("[aria-multiselectable=true],[role=menuitemcheckbox]")) !== null;
}
