import type { Display } from "./display.ts";
import type { Locator, Point } from "./locate.ts";
import type { Target } from "./target.ts";
import { until } from "./until.ts";

const BUTTON = { left: 1, right: 3, wheelUp: 4, wheelDown: 5 };

/** A browser recognises a drag only from moves that are spread over time. */
const DRAG = { moves: 8, secondsApart: 0.03 };

/**
 * Someone at the keyboard and mouse: all input goes through the operating system. A method returns once the input
 * is sent, which is before the page has it. Keys have X names: `Return`, `Tab`, `shift`, `ctrl+a`.
 */
export class Person {
  constructor(readonly display: Display) {}

  /**
   * Moves the pointer until the page says that it is over an element of the tab in front. A computed position is not
   * enough: when the debugging bar appears, the page moves on the screen before it learns its new size. A button
   * of Pillion's that has just appeared is waited for too.
   */
  pointAt(tab: Target, ...path: Locator[]): Promise<Point> {
    return until(async () => {
      const { x, y } = await tab.screenPoint(...path);
      // The browser ignores a move to where the pointer already is.
      await this.#xdotool("mousemove", x + 1, y, "mousemove", x, y);
      return (await tab.matches(":hover:not([aria-disabled=true])", ...path)) && { x, y };
    });
  }

  /** Clicks an element, once it is there. Frames that lead to it come first in `path`. */
  async click(tab: Target, ...path: Locator[]): Promise<void> {
    await this.clickAt(await this.pointAt(tab, ...path));
  }

  /**
   * Clicks a control and waits until it has the focus. Use it before typing: a click passes through the window manager
   * and the browser's hit test and keys do not, so keys that are sent just after a click can arrive before it.
   */
  async clickInto(tab: Target, ...path: Locator[]): Promise<void> {
    await this.click(tab, ...path);
    await until(() => tab.matches(":focus", ...path));
  }

  async clickAt({ x, y }: Point): Promise<void> {
    await this.#xdotool("mousemove", x, y, "click", "--delay", 0, BUTTON.left);
  }

  /** The first pause lets the page redraw, as it can between a person's clicks. The last keeps the next click from being a third. */
  async doubleClick(tab: Target, ...path: Locator[]): Promise<void> {
    await this.pointAt(tab, ...path);
    await this.#xdotool("click", "--repeat", 2, "--delay", 200, BUTTON.left, "sleep", 0.5);
  }

  async rightClick(tab: Target, ...path: Locator[]): Promise<void> {
    await this.pointAt(tab, ...path);
    await this.#xdotool("click", BUTTON.right);
  }

  async moveTo({ x, y }: Point): Promise<void> {
    await this.#xdotool("mousemove", x, y);
  }

  async mouseDown(): Promise<void> {
    await this.#xdotool("mousedown", BUTTON.left);
  }

  async mouseUp(): Promise<void> {
    await this.#xdotool("mouseup", BUTTON.left);
  }

  /** With `release: false` the drag goes on until `mouseUp`. */
  async drag(from: Point, to: Point, { release = true } = {}): Promise<void> {
    const moves = Array.from({ length: DRAG.moves }, (_, index) => {
      const along = (start: number, end: number) => Math.round(start + ((end - start) * (index + 1)) / DRAG.moves);
      return ["mousemove", along(from.x, to.x), along(from.y, to.y), "sleep", DRAG.secondsApart];
    });
    await this.#xdotool("mousemove", from.x, from.y, "mousedown", BUTTON.left, ...moves.flat());
    if (release) await this.mouseUp();
  }

  /** Turns the wheel where the pointer is: down, or up for a negative number. */
  async scroll(notches: number): Promise<void> {
    await this.#xdotool("click", "--repeat", Math.abs(notches), notches > 0 ? BUTTON.wheelDown : BUTTON.wheelUp);
  }

  async type(text: string): Promise<void> {
    await this.#xdotool("type", "--", text);
  }

  async key(...keys: string[]): Promise<void> {
    await this.#xdotool("key", ...keys);
  }

  /**
   * Presses a shortcut that moves the focus to the browser's own controls, such as the address bar. The page is
   * offered the shortcut first and gets any keys that are sent until it has declined, so this waits for that.
   */
  async leavePageBy(tab: Target, shortcut: string): Promise<void> {
    await tab.evaluate(`self.lastKey = ""; addEventListener("keydown", ({ key }) => (self.lastKey = key))`);
    await this.key(shortcut);
    await until(async () => shortcut.endsWith(`+${await tab.evaluate("lastKey.toLowerCase()")}`));
  }

  async keyDown(key: string): Promise<void> {
    await this.#xdotool("keydown", key);
  }

  async keyUp(key: string): Promise<void> {
    await this.#xdotool("keyup", key);
  }

  /** The id of the window that has the focus, once one has. */
  activeWindow(): Promise<string> {
    return until(() => this.#xdotool("getactivewindow"));
  }

  /** The title of the window that has the focus, which starts with that of its front tab. */
  async activeTitle(): Promise<string> {
    return this.#xdotool("getwindowname", await this.activeWindow());
  }

  async switchToWindow(id: string): Promise<void> {
    await this.#xdotool("windowactivate", "--sync", id);
  }

  /** Opens another window and works there. Returns the one that was left, for `switchToWindow`. */
  async switchToNewWindow(): Promise<string> {
    const left = await this.activeWindow();
    await this.key("ctrl+n");
    await until(async () => (await this.activeWindow()) !== left);
    return left;
  }

  #xdotool(...args: (string | number)[]): Promise<string> {
    return this.display.run("xdotool", ...args);
  }
}
