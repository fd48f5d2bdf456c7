import { element } from "../../injected/person/controls.ts";
import { button } from "./cards.ts";

/** Names the shortcuts that the browser has really given, as another extension may have taken them. */
export async function showFooter(): Promise<void> {
  const [commands, { isOnToolbar }] = await Promise.all([chrome.commands.getAll(), chrome.action.getUserSettings()]);
  const lines = commands
    .filter(({ name }) => name?.startsWith("toggle_"))
    .map(({ shortcut, description = "" }) => {
      const line = element("p", "");
      const choose = (): void => void chrome.tabs.create({ url: "chrome://extensions/shortcuts" });
      line.append(
        `${description}: `,
        shortcut ? element("kbd", "", shortcut) : button("choose a shortcut", "", choose),
      );
      return line;
    });
  if (!isOnToolbar)
    lines.push(element("p", "", "Pin Pillion in the puzzle-piece menu, to see when an agent works or waits for you."));
  document.querySelector("footer")?.replaceChildren(...lines);
}
