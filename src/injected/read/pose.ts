import { type Metrics, overlap, type PreparedFrame, type ScreenshotSetup } from "../../protocol/screenshots.ts";
import { startSuspecting, suspect, suspicions } from "../dom/closed-roots.ts";
import { allRoots, focusedElement, shadowOf } from "../dom/flat-tree.ts";
import { ownerOf } from "../dom/frame-owners.ts";
import { isTextField } from "../dom/roles.ts";
import { EDITORS, isSensitive } from "../dom/sensitive.ts";
import { existingLayer } from "../person/overlay.ts";
import { record } from "../picture/captures.ts";
import { maskEchoes } from "../picture/echoes.ts";
import { drawTags } from "../picture/tags.ts";
import { onWithdraw } from "../signal.ts";

/** Readies a page for a picture. Masks are animations: they leave the DOM as it is, and move with their fields. */

const GREY: Keyframe = { filter: "contrast(0)", backgroundColor: "rgb(136, 136, 136)" };
const GONE: Keyframe = { opacity: "0", clipPath: "inset(50%)", scale: "0" };
/** A pose ends by itself should the daemon die before it can say so. */
const POSE_MS = 60_000;
const DRAW_MS = 1_500;
const LATE_MS = 200;

let undo: (() => void)[] = [];

onWithdraw(restoreAfterScreenshot);

export async function pose({ capture, tags, beyond, print, remote }: ScreenshotSetup): Promise<PreparedFrame> {
  restoreAfterScreenshot();
  startSuspecting();
  for (const element of record(capture)) if (!shadowOf(element)) suspect(element);
  const lapse = setTimeout(restoreAfterScreenshot, POSE_MS);
  undo.push(() => clearTimeout(lapse));
  existingLayer()?.host.toggleAttribute("data-posing", true);
  if (tags.length > 0) undo.push(drawTags(tags));
  const masked = maskSecrets(allRoots(document, beyond ? suspect : undefined), print);
  const suspected = suspicions();
  if (beyond && !print && window === top) keepWidth();
  if (window === top && !print) nudgeWhenLate();
  const drawn = remote && (masked || tags.length > 0) ? await draws() : true;
  return { ...suspected, metrics: metrics(), safe: drawn || !masked };
}

export function restoreAfterScreenshot(): void {
  existingLayer()?.host.toggleAttribute("data-posing", false);
  for (const step of undo) step();
  undo = [];
}

export function maskFrame(frameId: string): boolean {
  const owner = ownerOf(frameId);
  if (!owner) return false;
  const inSight = overlap(owner.getBoundingClientRect(), new DOMRect(0, 0, innerWidth, innerHeight)) !== undefined;
  restyle(owner, GONE);
  return inSight;
}

/** The browser takes the scrollbar away to draw beyond the viewport, which would shift the page under what was measured. */
function keepWidth(): void {
  const root = document.documentElement;
  if (root.clientWidth < innerWidth) restyle(root, { width: getComputedStyle(root).width });
}

/** A picture waits for a new frame, which a still page in a background tab may never draw. This changes no colour. */
function nudgeWhenLate(): void {
  const timer = setInterval(() => document.documentElement.animate({ opacity: 0.9999 }, 50), LATE_MS);
  undo.push(() => clearInterval(timer));
}

function maskSecrets(roots: (Document | ShadowRoot)[], print: boolean): boolean {
  const fields = roots
    .flatMap((root) => [
      ...root.querySelectorAll<HTMLInputElement | HTMLTextAreaElement>("input:not([type=hidden]),textarea"),
    ])
    .filter((field) => field.type === "file" || isTextField(field));
  const focused = focusedElement();
  // An empty field shows its placeholder, unless it may be filled at any moment.
  const secret = fields.filter(
    (field) => (field.value || field === focused || field.matches(":autofill")) && isSensitive(field),
  );
  const values = new Set(secret.flatMap(({ type, value }) => (value && type !== "file" ? value : [])));
  const editors = roots.flatMap((root) => [...root.querySelectorAll(EDITORS)]).filter(isSensitive);
  const masked = new Set([...secret, ...editors, ...fields.filter(({ value }) => values.has(value))]);
  for (const field of masked) mask(field, print);
  if (values.size > 0) undo.push(maskEchoes(roots, [...values], (holder) => print && restyle(holder, GONE)));
  return masked.size > 0;
}

function mask(field: Element, print: boolean): void {
  restyle(field, print ? GONE : GREY);
  const { filter, backgroundColor, backgroundClip } = getComputedStyle(field);
  // A rule marked important beats an animation.
  if (filter !== GREY.filter || backgroundColor !== GREY.backgroundColor || backgroundClip !== "border-box")
    restyle(field, GONE);
}

function restyle(element: Element, look: Keyframe): void {
  const animation = element.animate([look, look], { duration: POSE_MS });
  undo.push(() => animation.cancel());
}

/** A frame that is out of sight draws nothing, and a picture may then show what it drew last. */
function draws(): Promise<boolean> {
  return new Promise((resolve) => {
    setTimeout(resolve, DRAW_MS, false);
    const sight = new IntersectionObserver(([entry]) => {
      sight.disconnect();
      if (entry?.isIntersecting === false && entry.boundingClientRect.height > 0) resolve(false);
    });
    sight.observe(document.documentElement);
    requestAnimationFrame(() => requestAnimationFrame(() => requestAnimationFrame(() => resolve(true))));
  });
}

function metrics(): Metrics {
  const root = document.scrollingElement ?? document.documentElement;
  const pinched = visualViewport && visualViewport.scale !== 1 ? visualViewport : undefined;
  return {
    viewport: {
      x: pinched?.pageLeft ?? scrollX,
      y: pinched?.pageTop ?? scrollY,
      width: pinched?.width ?? innerWidth,
      height: pinched?.height ?? innerHeight,
    },
    scroll: { x: scrollX, y: scrollY },
    page: { width: root?.scrollWidth ?? 0, height: root?.scrollHeight ?? 0 },
    pixelRatio: devicePixelRatio * (pinched?.scale ?? 1),
  };
}
