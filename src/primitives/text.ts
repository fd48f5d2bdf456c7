/** Cuts to at most `max` UTF-16 units without splitting a surrogate pair. */
export function cut(text: string, max: number): string {
  if (text.length <= max) return text;
  const last = text.charCodeAt(max - 1);
  return text.slice(0, Math.max(0, last >= 0xd800 && last <= 0xdbff ? max - 1 : max));
}

/** Like `cut`, with an ellipsis where something was left out. */
export function clip(text: string, max: number): string {
  return text.length <= max ? text : `${cut(text, max - 1)}…`;
}

/** A pattern that matches this text and nothing else. */
export function literally(text: string): string {
  return text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
}

export function squeeze(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

/** JSON in which every string is well-formed Unicode. */
export function toJson(value: unknown): string {
  const json = JSON.stringify(value);
  // JSON.stringify escapes only lone surrogates, so the slow pass runs only where one may be.
  if (!json.includes("\\ud")) return json;
  return JSON.stringify(value, (_key, item: unknown) => (typeof item === "string" ? item.toWellFormed() : item));
}
