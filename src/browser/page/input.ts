import type { Protocol } from "devtools-protocol";
import { ignore } from "../../primitives/trace.ts";
import type { Gesture, KeyStroke } from "../../protocol/kernel.ts";
import { UNNAMED_KEY } from "../../protocol/kernel.ts";
import type { PointerGesture } from "../../protocol/pointer.ts";
import type { CdpSession } from "../cdp.ts";
import { keyFields, MODIFIER_BITS } from "./keys.ts";
import { macCommandFor } from "./mac-keys.ts";

export type InputGesture = Exclude<Gesture, { input: "assign" | "none" }>;

const BUTTON_BITS = { left: 1, right: 2, middle: 4 };
const RELEASE = { type: "mouseReleased", button: "left", buttons: 0, clickCount: 1 } as const;

/** The sessions in which a drag has the button down, with the keys that it holds. */
const holding = new WeakMap<CdpSession, string[]>();

/** Whether a drag has the button down. */
export function holdsButton(session: CdpSession): boolean {
  return holding.has(session);
}

/** For a drag that is released through the session of a frame. */
export function forgetButton(session: CdpSession): void {
  holding.delete(session);
}

/**
 * Sends all the events of a gesture at once, so that whatever goes down also comes up, and so that
 * none waits for a frame. `stampMs` is the time by which the kernel knows them for the agent's.
 */
export function sendGesture(
  session: CdpSession,
  gesture: InputGesture,
  stampMs: number,
  onMac = false,
): Promise<unknown> {
  const timestamp = stampMs / 1_000;
  if (gesture.input === "text") {
    const release = { type: "keyUp", key: UNNAMED_KEY, windowsVirtualKeyCode: 229 } as const;
    return Promise.all([
      ...sendKeys(session, gesture.first ? keyEvents(gesture.first, onMac) : [], timestamp),
      session.send("Input.insertText", { text: gesture.text }),
      ...sendKeys(session, gesture.keyUp ? [release] : [], timestamp),
    ]);
  }
  if (gesture.input === "key") return Promise.all(sendKeys(session, keyEvents(gesture.stroke, onMac), timestamp));
  return sendPointerGesture(session, gesture, timestamp);
}

function sendPointerGesture(session: CdpSession, gesture: PointerGesture, timestamp: number): Promise<unknown> {
  const { modifiers = [] } = gesture;
  const phase = gesture.input === "drag" ? gesture.phase : undefined;
  if (phase === "press") holding.set(session, modifiers);
  if (phase === "release") holding.delete(session);
  // Some pages know of a modifier only from its own key events.
  const sent = Promise.all([
    ...(!phase || phase === "press" ? sendKeys(session, keysDown(modifiers), timestamp) : []),
    ...mouseEvents(gesture).map((event) =>
      session.send("Input.dispatchMouseEvent", { modifiers: modifierBits(modifiers), ...event, timestamp }),
    ),
  ]);
  if (modifiers.length === 0 || phase === "press" || phase === "move") return sent;
  // Keys can overtake mouse events, for which the browser first has to find the frame.
  return sent.finally(() => Promise.all(sendKeys(session, keysUp(modifiers), timestamp)).catch(ignore));
}

function sendKeys(
  session: CdpSession,
  events: Protocol.Input.DispatchKeyEventRequest[],
  timestamp: number,
): Promise<unknown>[] {
  return events.map((event) => session.send("Input.dispatchKeyEvent", { ...event, timestamp }));
}

/** Ends a drag without a drop: the browser's own is cancelled, and the button comes up outside the page. */
export async function releaseButton(session: CdpSession, stampMs: number): Promise<void> {
  const modifiers = holding.get(session);
  await session.send("Input.cancelDragging").catch(ignore);
  await sendGesture(session, { input: "drag", phase: "release", point: { x: -1, y: -1 }, modifiers }, stampMs);
}

function mouseEvents(gesture: PointerGesture): Protocol.Input.DispatchMouseEventRequest[] {
  const { point } = gesture;
  const move = { type: "mouseMoved", ...point } as const;
  switch (gesture.input) {
    case "move":
      return [move];
    case "wheel":
      return [move, { type: "mouseWheel", ...point, deltaX: gesture.delta.x, deltaY: gesture.delta.y }];
    case "drag": {
      const held = { ...point, button: "left", buttons: BUTTON_BITS.left, force: 0.5 } as const;
      if (gesture.phase === "press") return [move, { type: "mousePressed", ...held, clickCount: 1 }];
      return [gesture.phase === "move" ? { ...move, ...held } : { ...RELEASE, ...point }];
    }
    case "click": {
      const { button, clicks, behind } = gesture;
      const events: Protocol.Input.DispatchMouseEventRequest[] = [move];
      for (let clickCount = 1; clickCount <= clicks; clickCount++) {
        const click = { ...point, button, clickCount };
        events.push({ type: "mousePressed", ...click, buttons: BUTTON_BITS[button], force: 0.5 });
        events.push({
          type: "mouseReleased",
          ...click,
          buttons: 0,
          ...(behind && { modifiers: modifierBits([behind]) }),
        });
      }
      return events;
    }
  }
}

function modifierBits(held: string[]): number {
  return held.reduce((sum, name) => sum | (MODIFIER_BITS[name] ?? 0), 0);
}

function keysDown(modifiers: string[]): Protocol.Input.DispatchKeyEventRequest[] {
  return modifiers.map((name, index) => ({
    type: "rawKeyDown",
    ...keyFields(name),
    modifiers: modifierBits(modifiers.slice(0, index + 1)),
  }));
}

function keysUp(modifiers: string[]): Protocol.Input.DispatchKeyEventRequest[] {
  return modifiers
    .map((name, index) => ({
      type: "keyUp" as const,
      ...keyFields(name),
      modifiers: modifierBits(modifiers.slice(0, index)),
    }))
    .reverse();
}

function keyEvents({ key, modifiers }: KeyStroke, onMac: boolean): Protocol.Input.DispatchKeyEventRequest[] {
  const { text, ...main } = keyFields(key);
  const writes = text !== undefined && modifiers.every((name) => name === "Shift");
  const all = modifierBits(modifiers) | (/^[A-Z]$/.test(key) ? modifierBits(["Shift"]) : 0);
  const command = onMac ? macCommandFor({ key, modifiers }) : undefined;
  return [
    ...keysDown(modifiers),
    {
      type: writes ? "keyDown" : "rawKeyDown",
      ...main,
      modifiers: all,
      ...(writes && { text }),
      ...(command && { commands: [command] }),
    },
    { type: "keyUp", ...main, modifiers: all },
    ...keysUp(modifiers),
  ];
}
