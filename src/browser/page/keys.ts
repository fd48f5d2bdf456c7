import { _keyDefinitions, type KeyDefinition } from "puppeteer-core/internal/common/USKeyboardLayout.js";
import { invalid } from "../../protocol/errors.ts";
import type { KeyStroke } from "../../protocol/kernel.ts";

const LAYOUT = new Map<string, KeyDefinition>(Object.entries(_keyDefinitions));
const BY_LOWER_CASE = new Map(
  [...LAYOUT].filter(([name]) => name.length > 1).map(([name, key]) => [name.toLowerCase(), key]),
);

export const MODIFIER_BITS: Record<string, number> = { Alt: 1, Control: 2, Meta: 4, Shift: 8 };

const ALIASES = new Map(
  Object.entries({
    ctrl: "control",
    cmd: "meta",
    command: "meta",
    option: "alt",
    esc: "escape",
    return: "enter",
    del: "delete",
    up: "arrowup",
    down: "arrowdown",
    left: "arrowleft",
    right: "arrowright",
  }),
);

function named(name: string, onMac: boolean): string | undefined {
  if (/^[ -~]$/.test(name)) return name;
  const lower = name.toLowerCase();
  if (lower === "controlormeta") return onMac ? "Meta" : "Control";
  return BY_LOWER_CASE.get(ALIASES.get(lower) ?? lower)?.key;
}

/** Reads `Enter`, `a` or `Control+Shift+K`. `onMac` is about the browser, and decides what `ControlOrMeta` is. */
export function parseStroke(text: string, onMac = false): KeyStroke {
  const names = text.split(/\+(?!$)/).map((name) => named(name.length > 1 ? name.trim() : name, onMac));
  const main = names.pop();
  const modifiers = [...new Set(names)].flatMap((name) => (name && Object.hasOwn(MODIFIER_BITS, name) ? [name] : []));
  if (!main || !/^[ -~]+$/.test(main) || modifiers.length < new Set(names).size || modifiers.includes(main)) {
    throw invalid("key", "key takes one key, such as Enter, ArrowDown, a or Control+Shift+K. Use type for text.");
  }
  if (!/^[a-z]$/i.test(main) || modifiers.length === 0) return { key: main, modifiers };
  // `Control+A` is written for the key with an A on it, not for a capital.
  return { key: modifiers.includes("Shift") ? main.toUpperCase() : main.toLowerCase(), modifiers };
}

export interface KeyFields {
  key: string;
  code: string;
  windowsVirtualKeyCode: number;
  location: number;
  /** What the key writes, if anything. */
  text: string | undefined;
}

export function keyFields(key: string): KeyFields {
  const { code = "", keyCode = 0, location = 0, text } = LAYOUT.get(key) ?? {};
  // The layout gives `*`, `+`, `-` and `/` their number pad keys.
  const onPad = location === 3 && key.length === 1;
  const main = onPad
    ? [...LAYOUT.values()].find((each) => each.location !== 3 && (each.key === key || each.shiftKey === key))
    : undefined;
  return {
    key,
    code: main?.code ?? code,
    windowsVirtualKeyCode: main?.keyCode ?? keyCode,
    location: main ? 0 : location,
    text: text ?? (key.length === 1 ? key : undefined),
  };
}
