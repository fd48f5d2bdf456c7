import { type Metrics, overlap, type PreparedFrame, type ScreenshotSetup } from "../../protocol/screenshots.ts";
import { KnownValues } from "../../scrubber/known-values.ts";
import type { Dom } from "../dom/dom.ts";
import { allRoots, focusedElement } from "../dom/flat-tree.ts";
import { isTextField } from "../dom/roles.ts";
import { EDITORS } from "../dom/sensitive.ts";
import type { Overlay } from "../person/overlay.ts";
import { onAbort } from "../runtime/events.ts";
import { drawAnnotations } from "./annotations.ts";
import type { Captures } from "./captures.ts";

const GREY: Keyframe = { filter: "contrast(0)", backgroundColor: "rgb(136, 136, 136)" };
const GONE: Keyframe = { opacity: "0", clipPath: "inset(50%)", scale: "0" };
/** The page is restored after this long, in case the daemon dies before it can ask for that. */
const RESTORE_AFTER_MS = 60_000;
const DRAW_MS = 1_500;
const LATE_MS = 200;

const HIGHLIGHT_NAME = "pillion-mask";

/** Readies the page for a screenshot. Masks are animations: they leave the DOM as it is, and move with their fields. */
export class Screenshots {
  readonly #dom: Dom;
  readonly #overlay: Overlay;
  readonly #captures: Captures;
  readonly #undo: (() => void)[] = [];

  constructor(dom: Dom, overlay: Overlay, captures: Captures) {
    this.#dom = dom;
    this.#overlay = overlay;
    this.#captures = captures;
    onAbort(dom.lifetime, () => this.restore());
  }

  async prepare({ capture, tags, beyond, print, remote }: ScreenshotSetup): Promise<PreparedFrame> {
    this.restore();
    const { closedRoots } = this.#dom;
    const noteCandidate = (element: Element): void => closedRoots.noteCandidate(element);
    closedRoots.startRead();
    for (const element of this.#captures.record(capture)) if (!element.shadowRoot) noteCandidate(element);
    const expiry = setTimeout(() => this.restore(), RESTORE_AFTER_MS);
    this.#undo.push(() => clearTimeout(expiry));
    this.#overlay.hideForScreenshot(true);
    if (tags.length > 0) this.#undo.push(drawAnnotations(this.#dom, tags));
    const masked = this.#maskSecrets(allRoots({ onPlainElement: beyond ? noteCandidate : undefined }), print);
    const summary = closedRoots.summary();
    if (beyond && !print && window === top) this.#keepWidth();
    if (window === top && !print) this.#forceFrameWhenLate();
    const drawn = remote && (masked || tags.length > 0) ? await waitUntilDrawn() : true;
    return { ...summary, metrics: metrics(), safe: drawn || !masked };
  }

  restore(): void {
    this.#overlay.hideForScreenshot(false);
    for (const step of this.#undo.splice(0)) step();
  }

  maskFrame(frameId: string): boolean {
    const owner = this.#dom.frames.ownerOf(frameId);
    if (!owner) return false;
    const inSight = overlap(owner.getBoundingClientRect(), new DOMRect(0, 0, innerWidth, innerHeight)) !== undefined;
    this.#restyle(owner, GONE);
    return inSight;
  }

  /** The browser takes the scrollbar away to draw beyond the viewport, which would shift the page under what was measured. */
  #keepWidth(): void {
    const root = document.documentElement;
    if (root.clientWidth < innerWidth) this.#restyle(root, { width: getComputedStyle(root).width });
  }

  /** A screenshot waits for a new frame, which a still page in a background tab may never draw. This changes no colour. */
  #forceFrameWhenLate(): void {
    const timer = setInterval(() => document.documentElement.animate({ opacity: 0.9999 }, 50), LATE_MS);
    this.#undo.push(() => clearInterval(timer));
  }

  #maskSecrets(roots: (Document | ShadowRoot)[], print: boolean): boolean {
    const fields = roots
      .flatMap((root) => [
        ...root.querySelectorAll<HTMLInputElement | HTMLTextAreaElement>("input:not([type=hidden]),textarea"),
      ])
      .filter((field) => field.type === "file" || isTextField(field));
    const focused = focusedElement();
    // An empty field shows its placeholder, unless it may be filled at any moment.
    const secret = fields.filter(
      (field) => (field.value || field === focused || field.matches(":autofill")) && this.#dom.sensitive.has(field),
    );
    const values = new Set(secret.flatMap(({ type, value }) => (value && type !== "file" ? value : [])));
    const editors = roots
      .flatMap((root) => [...root.querySelectorAll(EDITORS)])
      .filter((editor) => this.#dom.sensitive.has(editor));
    const masked = new Set([...secret, ...editors, ...fields.filter(({ value }) => values.has(value))]);
    for (const field of masked) this.#mask(field, print);
    if (values.size > 0)
      this.#undo.push(maskRepeatedValues(roots, [...values], (holder) => print && this.#restyle(holder, GONE)));
    return masked.size > 0;
  }

  #mask(field: Element, print: boolean): void {
    this.#restyle(field, print ? GONE : GREY);
    const { filter, backgroundColor, backgroundClip } = getComputedStyle(field);
    // A rule marked important beats an animation.
    if (filter !== GREY.filter || backgroundColor !== GREY.backgroundColor || backgroundClip !== "border-box")
      this.#restyle(field, GONE);
  }

  #restyle(element: Element, style: Keyframe): void {
    const animation = element.animate([style, style], { duration: RESTORE_AFTER_MS });
    this.#undo.push(() => animation.cancel());
  }
}

/**
 * Blacks out the texts that repeat a sensitive value, such as the preview of a card, and returns the function that undoes that.
 * `onMasked` gets the element that holds each.
 */
function maskRepeatedValues(
  roots: (Document | ShadowRoot)[],
  values: string[],
  onMasked: (holder: Element) => void,
): () => void {
  const known = new KnownValues();
  for (const value of values) known.add(value);
  const highlight = new Highlight();
  const styled = new Set<Document | ShadowRoot>();
  for (const root of roots) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
    for (let node = walker.nextNode(); node; node = walker.nextNode()) {
      const text = node.nodeValue ?? "";
      if (!known.occurIn(text)) continue;
      highlight.add(
        new StaticRange({ startContainer: node, startOffset: 0, endContainer: node, endOffset: text.length }),
      );
      styled.add(root);
      if (node.parentElement) onMasked(node.parentElement);
    }
  }
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(`::highlight(${HIGHLIGHT_NAME}){color:transparent;background:#888;text-shadow:none}`);
  for (const root of styled) root.adoptedStyleSheets.push(sheet);
  if (styled.size > 0) CSS.highlights.set(HIGHLIGHT_NAME, highlight);
  return () => {
    CSS.highlights.delete(HIGHLIGHT_NAME);
    for (const root of styled) root.adoptedStyleSheets = root.adoptedStyleSheets.filter((each) => each !== sheet);
  };
}

/** A frame that is out of sight draws nothing, and a screenshot may then show what it drew last. */
function waitUntilDrawn(): Promise<boolean> {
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
