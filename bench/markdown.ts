/** A table that also reads well in a terminal. */
export function markdownTable(head: string[], body: string[][]): string {
  const widths = head.map((title, column) =>
    Math.max(title.length, ...body.map((cells) => cells[column]?.length ?? 0)),
  );
  const line = (cells: string[]) =>
    `| ${widths.map((width, column) => cells[column]?.[column === 0 ? "padEnd" : "padStart"](width)).join(" | ")} |`;
  const rule = widths.map((width, column) => (column === 0 ? "-" : ":").padStart(width, "-"));
  return [head, rule, ...body].map(line).join("\n");
}

export const verdict = (met: boolean) => (met ? "met" : "MISSED");
