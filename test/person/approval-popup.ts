import { type Rig, until } from "../support/index.ts";
import type { Target } from "../support/target.ts";

/** The extension's popup as the person uses it for approvals. It is read over CDP, and operated with real input. */
export class ApprovalPopup {
  private constructor(
    private readonly rig: Rig,
    readonly target: Target,
  ) {}

  static async open(rig: Rig): Promise<ApprovalPopup> {
    const popup = new ApprovalPopup(rig, await until(() => rig.browser.popup()));
    await until(async () => (await popup.text()).includes("Connected"));
    return popup;
  }

  /** Opens the popup, waits for the one card, presses a button on it and closes the popup. Returns the card's text. */
  static async answer(rig: Rig, button: string): Promise<string> {
    const popup = await ApprovalPopup.open(rig);
    const card = await popup.card();
    await popup.press(button);
    await popup.close();
    return card;
  }

  static async cards(rig: Rig): Promise<string[]> {
    const popup = await ApprovalPopup.open(rig);
    return popup.cards().finally(() => popup.close());
  }

  text(): Promise<string> {
    return this.target.evaluate("document.body?.innerText ?? ''");
  }

  cards(): Promise<string[]> {
    // A card says that it has more to show only once it has been laid out.
    return this.target.evaluate(`new Promise((drawn) => requestAnimationFrame(() => setTimeout(drawn)))
      .then(() => [...document.querySelectorAll(".approval")].map((card) => card.innerText))`);
  }

  card(): Promise<string> {
    return until(async () => {
      const cards = await this.cards();
      return cards.length === 1 && cards[0];
    });
  }

  /** Clicks the button of this name, once it takes presses. */
  async press(name: string): Promise<void> {
    const find = `[...document.querySelectorAll("button,summary")].find((each) =>
      each.checkVisibility() && (each.ariaLabel ?? each.textContent).startsWith(${JSON.stringify(name)}))`;
    await until(() =>
      this.target.evaluate(`{
        document.querySelector("[data-next]")?.removeAttribute("data-next");
        const button = ${find};
        button.scrollIntoView({ block: "nearest" });
        button.dataset.next = "";
        self.clicked = false;
        button.addEventListener("click", () => { self.clicked = true });
        button.ariaDisabled !== "true";
      }`),
    );
    await this.rig.person.click(this.target, "[data-next]");
    await until(() => this.target.evaluate("clicked"));
  }

  /** Presses Tab until the focus is on an element that matches, and has this text. */
  async tabTo(selector: string, text = ""): Promise<void> {
    const hasArrived = `document.activeElement.matches(${JSON.stringify(selector)}) && document.activeElement.textContent.startsWith(${JSON.stringify(text)})`;
    await until(async () => {
      if (await this.target.evaluate(hasArrived)) return true;
      await this.target.evaluate("self.tabbed = false; onkeyup = () => { self.tabbed = true }; 0");
      await this.rig.person.key("Tab");
      await until(() => this.target.evaluate("tabbed"));
      return false;
    });
    await until(() => this.target.evaluate(`document.activeElement.ariaDisabled !== "true"`));
  }

  async close(): Promise<void> {
    await this.target.close();
    await until(async () => !(await this.rig.browser.tabs()).some(({ targetId }) => targetId === this.target.id));
  }
}
