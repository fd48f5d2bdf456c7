import { isElement } from "../dom/flat-tree.ts";
import { changedNumbers, hasOnlyTicked, isInProgress, withoutNumbers } from "../dom/ticking.ts";
import type { Volatility } from "../dom/volatility.ts";
import { nearest, type Place, partOf } from "../shown/places.ts";

/** Knows what changes by itself. The `as_seen` check and the whole-page check share it, and neither excuses an amount by it. */

/** Text that differs from what it was. Either side may be empty. */
export interface Rewrite {
  seen: string;
  now: string;
  /** Where the text was, or is now if it is new. */
  place: Place;
  elapsedMs: number;
}

// Class names and ids are English on sites of any language.
const PASSING =
  /toast|snack-?bar|flash|growl|spinner|(?<![a-z])load(?:er|ing)(?![a-z])|skeleton|shimmer|carousel|slideshow|swiper|marquee|ticker|auto-?save|saved?-?(?:state|status|indicator)|status-?bar|typing|presence|(?:^|[\s_-])(?:ads?|advert\w*)(?:$|[\s_-])/i;
const COUNTING = /unread|notif|(?:word|char\w*|view\w*|like|comment)s?[-_]?count|clock|timer|countdown/i;
const BADGE = /badge|count/i;
const SAYS_UNREAD =
  /unread|notifi|inbox|new (?:message|mail)|ungelesen|posteingang|benachrichtig|non lus?|réception|no leído|sin leer|bandeja|não lid|non lett|непрочит|входящие|уведомлен|未読|受信|通知|未读|收件箱|읽지 않|알림/i;
const SAVE_STATE = /^(?:[\p{L} ]{0,20} )?(?:(?:auto|un)?saved|(?:auto)?saving)\b[^.!?]{0,30}[.…]*$/iu;
/** How far up from a text its class names are looked at. */
const HINT_LEVELS = 4;
/** A live region with more text than this is content that is announced, and no status message. */
const MAX_STATUS = 200;

/** A clock, an age or a countdown. */
export function hasTicked({ seen, now, place, elapsedMs }: Rewrite): boolean {
  if (!seen || !now || !/\p{Nd}|\bago\b/u.test(seen + now)) return false;
  const isShortAge = /^\d+ ?[smhdw]$/.test(now) && /^(?:\d+ ?[smhdw]|now)$/.test(seen) && place.element.matches("time");
  return isShortAge || hasOnlyTicked(seen, now, elapsedMs);
}

/**
 * A count of unread things, which may also appear or vanish. A badge may as well hold a quantity, so it is believed only
 * with `anyBadge`.
 */
export function isUnreadCount({ seen, now, place }: Rewrite, anyBadge = false): boolean {
  const words = (text: string): string => text.replace(/[([]?\p{Nd}{1,4}\+?[)\]]?|s\b|\s/gu, "");
  if (words(seen) !== words(now)) return false;
  // "Delete 3 unread messages" is an action on that many.
  const isInSentence = /\p{L} \p{Nd}+ \p{L}/u.test(now) && place.element.matches("button,[role=button]");
  if (SAYS_UNREAD.test(seen + now)) return !isInSentence;
  const isNamed = (hint: RegExp): boolean =>
    hasHint(place, hint, words(now) === "" ? 2 : 1) || holdsHint(place.element, hint);
  const isBareBadge = words(now) === "" && hasHint(place, /badge/i, 1);
  return isNamed(COUNTING) || (anyBadge && (isBareBadge || holdsHint(place.element, BADGE)));
}

/** A count at the end of a label, in brackets or in an element of its own. */
export function isCountInLabel({ seen, now, place }: Rewrite): boolean {
  const withoutCount = (text: string): string => text.replace(/\s?[([]\p{Nd}{1,4}\+?(?: \p{L}+)*[)\]]/gu, "");
  if (withoutCount(seen) === withoutCount(now)) return true;
  const badge = [...place.element.querySelectorAll("*")].findLast((each) =>
    /^\s*\p{Nd}{1,3}\+?\s*$/u.test(each.textContent),
  );
  const stem = (text: string): string => text.replace(/\s?\p{Nd}{1,3}\+?$/u, "");
  return badge !== undefined && stem(seen) === stem(now);
}

/** A toast, a spinner, a status line or a slide, by its markup or its words. `target` is never inside one. */
export function isPassing({ seen, now, place }: Rewrite, holdsTarget: (element: Element) => boolean): boolean {
  // A heading may be a name that has been cut short.
  const wasInProgress = isInProgress(seen) && !(partOf(place, "heading") && seen.includes(" "));
  if (wasInProgress || (!seen && isInProgress(now)) || (SAVE_STATE.test(seen) && (!now || SAVE_STATE.test(now))))
    return true;
  if (SAVE_STATE.test(now) && seen.length < 30 && /sav|change|edit|draft/i.test(seen)) return true;
  const status = partOf(place, "status")?.element;
  if (status && !holdsTarget(status) && status.textContent.length <= MAX_STATUS && !partOf(place, "heading")) {
    // A warning that comes to say something else is news.
    if (!now || !status.matches("[role=alert]") || isFloating(status)) return true;
  }
  const isCarousel = (each: Place): boolean =>
    /carousel|slide/i.test(each.element.getAttribute("aria-roledescription") ?? "");
  const marked = nearest(place, isCarousel) ?? hinted(place, PASSING, HINT_LEVELS);
  return marked !== undefined && !holdsTarget(marked.element);
}

/** Whether the page has been seen to rewrite this text again and again. */
export function keepsChanging(volatility: Volatility, rewrite: Rewrite): boolean {
  const { seen, now, place, elapsedMs } = rewrite;
  const [shownAt, isNumber] = [performance.now() - elapsedMs, differsOnlyInNumbers(rewrite)];
  return (
    nearest(place, ({ element }) => volatility.keepsRewriting(element, seen || now, shownAt, isNumber)) !== undefined
  );
}

export function differsOnlyInNumbers({ seen, now }: Rewrite): boolean {
  return changedNumbers(seen, now) !== undefined || withoutNumbers(seen) === withoutNumbers(now);
}

/** Whether a text counts the characters or words of what the agent has entered. */
export function countsEntry({ seen, now }: Rewrite, { text, replaced }: { text: string; replaced: string }): boolean {
  const words = (value: string): number => value.match(/\S+/g)?.length ?? 0;
  const numbers = changedNumbers(seen, now);
  const follows = ([before, after]: [number, number]): boolean =>
    after === text.length ||
    (after === words(text) && before === words(replaced)) ||
    Math.abs(after - before) === Math.abs(text.length - replaced.length) ||
    (after - before === words(text) - words(replaced) && after - before > 1);
  return text.length > 2 && numbers !== undefined && numbers.every(follows);
}

function isFloating(element: Element): boolean {
  const { parentElement } = element;
  return [element, parentElement].some((each) => each?.isConnected && getComputedStyle(each).position === "fixed");
}

function hintsOf(element: Element): string {
  return `${element.getAttribute("class") ?? ""} ${element.id} ${element.localName}`;
}

function hinted(place: Place, hint: RegExp, levels: number): Place | undefined {
  let each: Place | undefined = place;
  for (let level = 0; each && level < levels; level++, each = each.parent)
    if (hint.test(hintsOf(each.element))) return each;
  return undefined;
}

function hasHint(place: Place, hint: RegExp, levels: number): boolean {
  return hinted(place, hint, levels) !== undefined;
}

/** Whether the number in a control lies in an element that is named as a count. */
function holdsHint(element: Element, hint: RegExp): boolean {
  return [...element.childNodes].some(
    (child) => isElement(child) && hint.test(hintsOf(child)) && /^\s*\p{Nd}*\+?\s*$/u.test(child.textContent),
  );
}
