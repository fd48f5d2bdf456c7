import type { Cdp } from "./cdp.ts";
import type { Json } from "./json.ts";
import { centreOf, elementMatches, type Locator, type Point } from "./locate.ts";

/** The window's side borders are as wide as its bottom one; the rest of its height is the browser's own bars. */
const VIEWPORT_CORNER = `({
  x: screenX + (outerWidth - innerWidth) / 2,
  y: screenY + outerHeight - innerHeight - (outerWidth - innerWidth) / 2,
})`;

const LOADED = `document.readyState === "complete" || new Promise((done) => addEventListener("load", () => done()))`;

/**
 * A tab, worker or popup, reached without Pillion. It is attached only for the length of a call, so it keeps
 * no worker awake and leaves no debugger on a tab.
 */
export class Target {
  readonly #browser: Cdp;

  constructor(
    browser: Cdp,
    readonly id: string,
  ) {
    this.#browser = browser;
  }

  async withCdp<T>(use: (cdp: Cdp) => Promise<T>): Promise<T> {
    const cdp = await this.#browser.attach(this.id);
    return use(cdp).finally(() => cdp.close());
  }

  evaluate(expression: string): Promise<Json> {
    return this.withCdp((cdp) => cdp.evaluate(expression));
  }

  /** Navigates as the address bar does, and waits for the page to load. */
  async goto(url: string): Promise<void> {
    await this.withCdp(async (cdp) => {
      await cdp.send("Page.navigate", { url, transitionType: "typed" });
      await cdp.evaluate(LOADED);
    });
  }

  /** Where an element's centre is on the display, at 100% zoom. Frames that lead to it come first in `path`. */
  screenPoint(...path: Locator[]): Promise<Point> {
    return this.withCdp(async (cdp) => {
      const centre = await centreOf(cdp, path);
      const corner: Point = await cdp.evaluate(VIEWPORT_CORNER);
      return { x: Math.round(corner.x + centre.x), y: Math.round(corner.y + centre.y) };
    });
  }

  matches(selector: string, ...path: Locator[]): Promise<boolean> {
    return this.withCdp((cdp) => elementMatches(cdp, path, selector));
  }

  async activate(): Promise<void> {
    await this.#browser.send("Target.activateTarget", { targetId: this.id });
  }

  async close(): Promise<void> {
    await this.#browser.send("Target.closeTarget", { targetId: this.id });
  }
}
