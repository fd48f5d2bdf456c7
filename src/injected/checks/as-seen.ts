import type { AnyIntent, ArmRequest, AroundRequest } from "../../protocol/kernel.ts";
import type { Dom } from "../dom/dom.ts";
import { closest, contains, isElement } from "../dom/flat-tree.ts";
import { describe } from "../dom/names.ts";
import { isControl } from "../dom/roles.ts";
import { isSeeable, seenText } from "../dom/visibility.ts";
import { amountsIn } from "../shown/amounts.ts";
import { amountsOf, type Fact, isAmount, isSelection, wordsOf } from "../shown/facts.ts";
import type { Cause, Change } from "../shown/ledger.ts";
import { type Place, partOf } from "../shown/places.ts";
import { currentRoute, type ShownState } from "../shown/shown.ts";
import { AddedFacts } from "./added-facts.ts";
import { Around } from "./around.ts";
import type { Check } from "./check.ts";
import { type Difference, keyOf, type Refusals } from "./differences.ts";
import { Excuses, type Relevant } from "./excuses.ts";
import { shiftedPosition } from "./positions.ts";
import { Statements } from "./statements.ts";

export interface AsSeenParts {
  dom: Dom;
  shown: ShownState;
  refusals: Refusals;
}

export interface AsSeenOptions {
  request: Pick<ArmRequest<AnyIntent>, "target" | "conditions" | "acceptChanges"> & { intent?: AnyIntent };
  /** The action itself. */
  cause: Cause;
  /** Whether the page has seen the first event that acts. */
  isPressed(): boolean;
  /** Which differences count, where not all do. */
  counts?: ((difference: Difference) => boolean) | undefined;
}

/** The `as_seen` check: what an action rests on must be as the agent was shown it. */
export class AsSeenCheck implements Check {
  readonly #parts: AsSeenParts;
  readonly #options: AsSeenOptions;
  /** A selector may name the text or the icon inside the control that was shown. */
  readonly #target: Element;
  readonly #stated: Statements;
  #isFirst = true;
  #around: Around | undefined;
  /** The differences that count as the action's own, whatever they are. */
  readonly #waived = new Set<string>();

  constructor(parts: AsSeenParts, element: Element, options: AsSeenOptions) {
    this.#parts = parts;
    this.#options = options;
    const { facts } = parts.shown;
    const isNamed = (each: Element): boolean => facts.factOf(each)?.kind === "label" && facts.factOf(each)?.text !== "";
    this.#target =
      closest(element, (each) => isNamed(each) || (isControl(each) && each.textContent.length < 200)) ?? element;
    this.#stated = new Statements(parts.dom, parts.shown, this.#target, options.request);
  }

  /** Whether what lies around the target is the page, which other frames are a part of. */
  get restsOnPage(): boolean {
    return this.#options.cause.commits && this.#scope.root === document.documentElement;
  }

  verify(): void {
    const { dom, shown, refusals } = this.#parts;
    const { cause, request, isPressed, counts } = this.#options;
    if (cause.isHarmless) return;
    if (isPressed()) shown.update(cause);
    else shown.update();
    if (this.#isFirst) this.#lookForUnrecordedChanges();
    const differences = this.#differences().filter(
      (difference) => !this.#waived.has(keyOf(difference)) && counts?.(difference) !== false,
    );
    const accepted = differences.filter((difference) => refusals.isAccepted(request.acceptChanges, difference));
    const [open, ...more] = differences.filter((difference) => !accepted.includes(difference));
    if (open) {
      for (const { seenFacts, nowFacts, reason } of differences)
        shown.recordRefused([...seenFacts, ...nowFacts], reason === "route");
      throw refusals.refuse(dom.refs.refOf(this.#target), [open, ...more], accepted, request.acceptChanges);
    }
    for (const { seenFacts, nowFacts, reason } of accepted)
      shown.recordAccepted(seenFacts, nowFacts, reason === "route");
    // A node that was never shown is held to how it is now.
    if (this.#isFirst && !shown.facts.factOf(this.#target)) shown.recordControlIfNew(describe(dom, this.#target));
    this.#isFirst = false;
  }

  accept(): void {
    this.#parts.shown.update(this.#options.cause);
  }

  /** A drop zone says something else under a drag, and a sortable list rewrites its rows as the drag passes over them. */
  acceptStyles(): void {
    if (this.#options.request.intent?.kind !== "drop") return;
    this.accept();
    for (const difference of this.#differences())
      if (difference.reason !== "amount") this.#waived.add(keyOf(difference));
  }

  #differences(): Difference[] {
    const { shown } = this.#parts;
    const { cause } = this.#options;
    this.#around = undefined;
    const differences = [...this.#ofTarget(), ...this.#ofChanges()];
    if (!cause.commits) return differences;
    const context = { shown, stated: this.#stated, around: () => this.#scope, excuses: () => this.#excuses() };
    return [...differences, ...this.#ofRoute(), ...new AddedFacts(context, this.#target).differences(this.#isFirst)];
  }

  /** Styles change what is on show without a mutation record. It takes a pointer or a script to change them again. */
  #lookForUnrecordedChanges(): void {
    const { facts, lastAction } = this.#parts.shown;
    const causeOf = ({ shownAt }: Fact): Cause | undefined =>
      lastAction && lastAction.at > shownAt ? lastAction.cause : undefined;
    const label = facts.factOf(this.#target);
    // A `:hover` rule may reveal a part of a name, so the name is left alone while the pointer is on it.
    if (label?.kind === "label" && !this.#target.matches(":hover") && isSeeable(this.#target))
      facts.updateLabel(label, undefined);
    const own = this.#parts.shown.reader.places.of(this.#target).listed?.element;
    if (this.#options.cause.commits) facts.updateVisibility(own, causeOf);
  }

  /** Worked out only once something has changed, which on most actions nothing has. */
  get #scope(): Around {
    this.#around ??= new Around(this.#parts.shown, this.#target, this.#options.cause.commits);
    return this.#around;
  }

  #excuses(): Excuses {
    const { dom, shown } = this.#parts;
    return new Excuses(dom, shown, {
      target: this.#target,
      record: this.#scope.record?.element,
      action: this.#options.cause,
    });
  }

  /** The target's label, address and identity. */
  *#ofTarget(): Generator<Difference> {
    const { shown } = this.#parts;
    const { request, isPressed, cause: action } = this.#options;
    const selector = request.target && "selector" in request.target ? request.target.selector : undefined;
    const target = this.#target;
    const place = shown.reader.places.of(target);
    const shifted = this.#isFirst && selector ? shiftedPosition(shown, selector, place) : undefined;
    if (shifted) yield shifted;
    // A selector may have found a new node that stands where the one that was shown did.
    const own = shown.facts.factOf(target);
    const replaced =
      own || this.#stated.words
        ? undefined
        : shown.facts
            .changes()
            .find(({ seen, now }) => now[0]?.node === target && seen[0].kind === "label" && seen.length === 1);
    const seen = own?.kind === "label" ? own : replaced?.cause?.answered ? undefined : replaced?.seen[0];
    if (!seen) return;
    const dispute = this.#disputes().find(({ now }) => now[0]?.node === target && now[0].kind === "label");
    const [told] = dispute?.seen ?? [seen];
    const change = dispute ?? shown.facts.changeOf(seen);
    const now = change?.now.find(({ node, kind }) => node === target && kind === "label");
    const renewed = (): Fact[] => [now ?? shown.reader.labelNow(seen) ?? seen];
    if (change && now && !this.#stated.label(told, now)) {
      const isRepriced = action.commits && amountsIn(told.text).join() !== amountsIn(now.text).join();
      if (isRepriced || !this.#excuses().coverLabel(told, now, change.cause, isPressed()))
        yield { reason: "label", seen: wordsOf([told]), actual: wordsOf([now]), seenFacts: [told], nowFacts: [now] };
    }
    if (!this.#isFirst && isPressed() && seen.shownPlace.allIds === place.allIds) return;
    const address = target.getAttribute("href") ?? "";
    if (seen.address !== undefined && seen.address !== address && !this.#stated.address(address) && !isPressed())
      yield {
        reason: "route",
        of: "the link",
        seen: seen.address,
        actual: address,
        seenFacts: [],
        nowFacts: renewed(),
      };
    const [idsSeen, idsNow] = [seen.shownPlace.allIds, place.allIds];
    if (differInValue(idsSeen, idsNow) && !this.#stated.record())
      yield { reason: "record", seen: idsSeen, actual: idsNow, seenFacts: [], nowFacts: renewed() };
    const [left, entered] = seen.node === target ? this.#moveOf(seen, place) : [];
    if (left) {
      const actual = entered ? seenText(entered.element, 200) : "";
      yield { reason: "record", seen: seenText(left.element, 200), actual, seenFacts: [], nowFacts: renewed() };
    }
  }

  /** What the target has left and entered, if anything. A toolbar may go from row to row, and a card from list to list. */
  #moveOf(seen: Fact, now: Place): [left?: Place | undefined, entered?: Place | undefined] {
    const row = seen.place.listed;
    if (!row?.element.isConnected) return [];
    if (!contains(row.element, this.#target)) return [row, now.listed];
    const [left, entered] = [row.parent, now.listed?.parent];
    const mayBeOwn = (this.#parts.shown.lastAction?.at ?? 0) > seen.shownAt;
    const hasMoved = left?.element.isConnected && entered && left.element !== entered.element;
    return hasMoved && this.#options.cause.commits && !mayBeOwn ? [left, entered] : [];
  }

  /** The text and values that were shown, and that have been rewritten or removed. */
  *#ofChanges(): Generator<Difference> {
    const { dom, shown } = this.#parts;
    let excuses: Excuses | undefined;
    for (const whole of [...shown.facts.changes(), ...this.#disputes()]) {
      const change = this.#relevantPart(whole);
      if (!change) continue;
      const { seen, now, bearing } = change;
      if (this.#stated.change(change)) continue;
      excuses ??= this.#excuses();
      const [amountsSeen, amountsNow] = [amountsOf(seen).join(", "), amountsOf(now).join(", ")];
      const isRepriced = this.#options.cause.commits && amountsSeen !== amountsNow && this.#isPriceChange(change);
      const isExcused = excuses.cover(change);
      if (isExcused && !isRepriced) continue;
      const [{ node, kind, before }] = seen;
      const isValue = seen.every((fact) => fact.kind === "value");
      const isOnlyAmount = isRepriced && (bearing !== "record" || isExcused);
      const reason = isOnlyAmount ? "amount" : reasonFor(change);
      const hasOnlyAmounts = isOnlyAmount && isExcused && amountsSeen !== "" && amountsNow !== "" && !isValue;
      yield {
        reason,
        of: kind === "value" ? this.#nameOfField(seen[0]) : before.replace(/[^\p{L}]+$/u, ""),
        seen: hasOnlyAmounts ? amountsSeen : wordsOf(seen),
        actual: hasOnlyAmounts ? amountsNow : wordsOf(now),
        sensitive: [node, ...seen.map((fact) => fact.node), ...now.map((fact) => fact.node)].some(
          (each) => isElement(each) && dom.sensitive.has(each),
        ),
        seenFacts: seen,
        nowFacts: now,
      };
    }
  }

  #disputes(): Change[] {
    return this.#options.cause.commits ? this.#parts.shown.facts.disputes() : [];
  }

  #relevantPart(change: Change): Relevant | undefined {
    const { cause: action, request } = this.#options;
    // A click turns a tick over, and so rests on it.
    const toggles = request.intent?.kind === "click" && isSelection(change.seen[0]) && !change.cause;
    const target = this.#target;
    const isOwn = ({ node, kind }: Fact): boolean =>
      node === target && (kind === "label" || !(toggles || action.commits));
    if (
      change.seen.every(isOwn) ||
      (change.now.length === 1 && change.now.every(isOwn) && change.seen[0].kind === "label")
    )
      return undefined;
    const around = this.#scope;
    const hasAmount = action.commits && [...change.seen, ...change.now.slice(0, 50)].some(isAmount);
    const isSingle = change.seen.length === 1;
    const bearingOf = (fact: Fact): Relevant["bearing"] | undefined => {
      if (fact.node === target) return isOwn(fact) ? undefined : "around";
      return around.bearingOf(fact, hasAmount && (isSingle || isAmount(fact)));
    };
    const bearings = change.seen.map(bearingOf);
    const [first, ...rest] = change.seen.filter((_, index) => bearings[index]);
    // A record that has been drawn anew holds the replacements, and no longer the facts.
    const inNewRecord = change.now.filter((fact) => !isOwn(fact) && around.bearingOf(fact, false) === "record");
    if (
      inNewRecord.length > 0 &&
      !bearings.includes("record") &&
      !change.cause?.answered &&
      !this.#stated.words &&
      change.seen.some(({ place }) => place.listed)
    )
      return { ...change, now: inNewRecord, bearing: "record" };
    if (!first) return undefined;
    const bearing = (["record", "heading"] as const).find((each) => bearings.includes(each)) ?? "around";
    return { ...change, seen: [first, ...rest], now: change.now.filter((fact) => !isOwn(fact)), bearing };
  }

  /**
   * The agent's own action may close a dialog or leave a page with all its prices. That is no change of price, and any
   * new amount that it brings is found among the additions.
   */
  #isPriceChange({ seen, now, cause, holder }: Relevant): boolean {
    if (!cause || (seen.length === 1 && now.length === 1)) return true;
    const [{ place }] = seen;
    const isLine =
      seen.length <= 3 && [place, place.parent, place.parent?.parent].some((each) => each?.element === holder);
    return isLine && !cause.answered && now.length === 0 && !partOf(place, "dialog") && !partOf(place, "popup");
  }

  *#ofRoute(): Generator<Difference> {
    const { route = "", routeCause, hasLeftRoute } = this.#parts.shown;
    if (!hasLeftRoute || routeCause === this.#options.cause || hasOnlyDroppedParameters(route, currentRoute())) return;
    // A filter or a search field keeps its text in the query. Words were chosen for the page that the batch leads to.
    const isOwnQuery = routeCause?.commits === false && route.split("?")[0] === currentRoute().split("?")[0];
    if (!isOwnQuery && !(routeCause && this.#stated.words))
      yield { reason: "route", seen: route, actual: currentRoute(), seenFacts: [], nowFacts: [] };
  }

  #nameOfField({ node, place }: Fact): string {
    const label = this.#parts.shown.facts.factOf(node)?.text;
    return label || (place.listed ? seenText(place.listed.element, 60) : "");
  }
}

/**
 * The check of one frame for an action in another. A frame around the target is checked as for a click on the element
 * that holds it. Any other may be an advert, so only its values and the amounts outside its links count.
 */
export function checkAround(parts: AsSeenParts, { frameId, ...request }: AroundRequest): void {
  const owner = frameId === undefined ? undefined : parts.dom.frames.ownerOf(frameId);
  const target = owner ?? document.head ?? document.documentElement;
  const counts = ({ reason, seenFacts }: Difference): boolean =>
    owner
      ? reason !== "label"
      : reason === "value" || (reason === "amount" && !seenFacts.some(({ role }) => role === "link"));
  new AsSeenCheck(parts, target, {
    request,
    cause: { target, commits: true },
    isPressed: () => false,
    counts,
  }).verify();
}

function reasonFor({ seen, bearing }: Relevant): Difference["reason"] {
  if (seen.every(({ kind }) => kind === "value") && (bearing !== "record" || isSelection(seen[0]))) return "value";
  return bearing === "around" ? "content" : "record";
}

/** A page tidies up its address, once it has used a parameter such as `?saved=1`. */
function hasOnlyDroppedParameters(seen: string, now: string): boolean {
  const [before, after] = [new URL(seen), new URL(now)];
  const isKept = [...after.searchParams].every(([name, value]) => before.searchParams.has(name, value));
  return isKept && before.pathname === after.pathname && before.hash === after.hash;
}

/** A page may give an element an id late, as when it is first hovered. That makes it no other record. */
function differInValue(seen: string, now: string): boolean {
  const present = ` ${now} `;
  return seen !== now && seen.split(/ (?=[\w-]+=)/).some((id) => id !== "" && !present.includes(` ${id} `));
}
