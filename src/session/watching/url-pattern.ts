/** Whether the pattern occurs in the address. A `*` stands for any text; nothing else is special. */
export function matchesUrl(pattern: string, url: string): boolean {
  let from = 0;
  for (const part of pattern.split("*")) {
    const at = url.indexOf(part, from);
    if (at < 0) return false;
    from = at + part.length;
  }
  return true;
}
