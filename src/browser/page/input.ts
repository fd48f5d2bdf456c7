import type { Protocol } from "devtools-protocol";
import { ignore } from "../../primitives/trace.ts";
import type { Gesture, KeyStroke } from "../../protocol/kernel.ts";
import type { CdpSession } from "../cdp.ts";
import { keyFields, MODIFIER_BITS } from "./keys.ts";

export type InputGesture = Exclude<Gesture, { input: "assign" | "none" }>;

const BUTTON_BITS = { left: 1, right: 2, middle: 4 };
const RELEASE = { type: "mouseReleased", button: "left", buttons: 0, clickCount: 1 } as const;
/** On macOS these are menu commands, which a key event alone does not run. */
const MAC_COMMANDS: Record<string, string> = { a: "selectAll", c: "copy", x: "cut", v: "paste", z: "undo", Z: "redo" };

const holding = new WeakSet<CdpSession>();

/** Whether a drag has the button down. */
export function holdsButton(session: CdpSession): boolean {
  return holding.has(session);
}

/**
 * Sends all the events of a gesture at once, so that whatever goes down also comes up, and so that
 * none waits for a frame. `stampMs` is the time by which the kernel knows them for the agent's.
 */
export function sendGesture(session: CdpSession, gesture: InputGesture, stampMs: number): Promise<unknown> {
  const timestamp = stampMs / 1_000;
  if (gesture.input === "drag") holding[gesture.phase === "drop" ? "delete" : "add"](session);
  if (gesture.input === "text") return session.send("Input.insertText", { text: gesture.text });
  if (gesture.input === "key") {
    return Promise.all(
      keyEvents(gesture.stroke).map((event) => session.send("Input.dispatchKeyEvent", { ...event, timestamp })),
    );
  }
  return Promise.all(
    mouseEvents(gesture).map((event) => session.send("Input.dispatchMouseEvent", { ...event, timestamp })),
  );
}

/** Ends a drag without a drop: the browser's own is cancelled, and the button comes up outside the page. */
export async function releaseButton(session: CdpSession, stampMs: number): Promise<void> {
  holding.delete(session);
  await session.send("Input.cancelDragging").catch(ignore);
  await session.send("Input.dispatchMouseEvent", { ...RELEASE, x: -1, y: -1, timestamp: stampMs / 1_000 });
}

function mouseEvents(gesture: Extract<Gesture, { point: unknown }>): Protocol.Input.DispatchMouseEventRequest[] {
  const events: Protocol.Input.DispatchMouseEventRequest[] = [{ type: "mouseMoved", ...gesture.point }];
  if (gesture.input === "drag") {
    const held = { ...gesture.point, button: "left", buttons: BUTTON_BITS.left, force: 0.5 } as const;
    if (gesture.phase === "grab") return [...events, { type: "mousePressed", ...held, clickCount: 1 }];
    return [gesture.phase === "carry" ? { type: "mouseMoved", ...held } : { ...RELEASE, ...gesture.point }];
  }
  if (gesture.input !== "click") return events;
  const { point, button, clicks, modifier } = gesture;
  for (let clickCount = 1; clickCount <= clicks; clickCount++) {
    events.push({ type: "mousePressed", ...point, button, buttons: BUTTON_BITS[button], clickCount, force: 0.5 });
    events.push({
      type: "mouseReleased",
      ...point,
      button,
      buttons: 0,
      clickCount,
      modifiers: modifier ? MODIFIER_BITS[modifier] : 0,
    });
  }
  return events;
}

function keyEvents({ key, modifiers }: KeyStroke): Protocol.Input.DispatchKeyEventRequest[] {
  const bits = (held: string[]): number => held.reduce((sum, name) => sum | (MODIFIER_BITS[name] ?? 0), 0);
  const { text, ...main } = keyFields(key);
  const writes = text !== undefined && modifiers.every((name) => name === "Shift");
  const all = bits(modifiers) | (/^[A-Z]$/.test(key) ? bits(["Shift"]) : 0);
  const command = modifiers.includes("Meta") && process.platform === "darwin" ? MAC_COMMANDS[key] : undefined;
  const modifier = (
    type: "rawKeyDown" | "keyUp",
    name: string,
    held: string[],
  ): Protocol.Input.DispatchKeyEventRequest => ({
    type,
    ...keyFields(name),
    modifiers: bits(held),
  });
  return [
    ...modifiers.map((name, index) => modifier("rawKeyDown", name, modifiers.slice(0, index + 1))),
    {
      type: writes ? "keyDown" : "rawKeyDown",
      ...main,
      modifiers: all,
      ...(writes && { text }),
      ...(command && { commands: [command] }),
    },
    { type: "keyUp", ...main, modifiers: all },
    ...modifiers.map((name, index) => modifier("keyUp", name, modifiers.slice(0, index))).reverse(),
  ];
}
