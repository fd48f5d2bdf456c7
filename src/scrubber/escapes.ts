/** How page text is rewritten on its way out. The scrubber must know each form to find a secret in it. */

const PUNCTUATION: Record<string, string> = { "[": "(", "]": ")", ";": "," };
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };

/** A name cannot end its mark, or add a state to it. */
export function withoutMarkSyntax(text: string): string {
  return text.replace(/[[\];]/g, (char) => PUNCTUATION[char] ?? char);
}

export function escapeHtml(text: string): string {
  return text.replace(/[&<>"]/g, (char) => ENTITIES[char] ?? char);
}
