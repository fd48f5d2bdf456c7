/** Indented code with blank lines: 4 lines, or as many as the address asks for, as in `?lines=400`. */
export function sourceText() {
  const lines = Number(new URLSearchParams(location.search).get("lines") ?? 4);
  const step = (_, index) => `function step${index + 1}(value) {\n  return value + ${index + 1};\n}\n`;
  return Array.from({ length: Math.ceil(lines / 4) }, step).join("\n");
}
