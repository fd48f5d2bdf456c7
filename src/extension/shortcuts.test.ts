import { expect, test } from "vitest";
import type { ControlStatus } from "../protocol/person.ts";
import { commandsForShortcut } from "./shortcuts.ts";
import { toolbarFor } from "./toolbar.ts";

/** A session with one tab for each state, both named after it. */
function cardsIn(states: string) {
  return (states.match(/\w+/g) ?? []).map((state) => ({
    session: state,
    tabId: state,
    tabIds: [state],
    title: "",
    isHeld: state === "held",
    status: { state: state as ControlStatus["state"], who: "", waiting: false, doing: "" },
  }));
}

test.each([
  ["toggle_stop", "stopped agent", "own", "stop agent"],
  ["toggle_stop", "stopped agent", "stopped", "stop agent"],
  ["toggle_stop", "stopped", "stopped", ""],
  ["toggle_stop", "held agent", "agent", "stop agent"],
  ["toggle_hold", "held agent", "own", "hold agent"],
  ["toggle_hold", "held agent", "held", "hand_back held"],
  ["toggle_hold", "held stopped", "own", "hand_back held"],
  ["toggle_hold", "help", "own", "hold help"],
  ["toggle_hold", "help", "help", "done help"],
] as const)("%s, with sessions %s and the tab of %s in front, sends: %s", (shortcut, states, inFront, expected) => {
  const commands = commandsForShortcut(shortcut, cardsIn(states), inFront);

  expect(commands.map(({ command, session }) => `${command} ${session}`).join()).toBe(expected);
});

test.each([
  ["", 0, "", "no agent is working"],
  ["stopped held agent", 0, "ON", "1 working, 1 held, 1 stopped"],
  ["stopped held", 0, "II", "1 held, 1 stopped"],
  ["help held", 1, "!", "2 waiting for you, 1 held"],
])("with sessions %s and %i questions the toolbar shows %s", (states, questions, text, words) => {
  expect(toolbarFor(cardsIn(states), questions)).toMatchObject({ text, title: `Pillion: ${words}` });
});
