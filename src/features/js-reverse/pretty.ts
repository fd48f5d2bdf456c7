import { type AnyNode, type Options, type Program, parse, type Token, tokTypes } from "acorn";
import { full } from "acorn-walk";

/** Lists shorter than this stay on one line. */
const WIDE = 80;
const MAX_DEPTH = 30;
const SPACED = /^(?:=>|[-+*/%&|^<>!=?]*=|&&|\|\||\?\??|[<>]{1,3}|[*/%&|^]|\*\*)$/;

function parsed(source: string): { program: Program; tokens: Token[] } {
  const attempt = (sourceType: Options["sourceType"]) => {
    const tokens: Token[] = [];
    const options = { allowReturnOutsideFunction: true, allowAwaitOutsideFunction: true, preserveParens: true };
    return { program: parse(source, { ecmaVersion: "latest", sourceType, onToken: tokens, ...options }), tokens };
  };
  try {
    return attempt("module");
  } catch {
    return attempt("script");
  }
}

/** The children that each get a line of their own. */
function linesOf(node: AnyNode): AnyNode[] {
  const isWide = node.end - node.start > WIDE;
  switch (node.type) {
    case "Program":
    case "BlockStatement":
    case "StaticBlock":
    case "ClassBody":
      return node.body;
    case "SwitchStatement":
      return node.cases;
    case "SwitchCase":
      return node.consequent;
    case "ObjectExpression":
      return isWide ? node.properties : [];
    case "VariableDeclaration":
      return node.declarations.slice(1);
    case "SequenceExpression":
      return isWide ? node.expressions.slice(1) : [];
    default:
      return [];
  }
}

/**
 * Lays a script out by adding white space and nothing else, so that positions carry over. Printers that generate
 * code anew lose them, and those that only guess at the tokens fail on real bundles. Throws if it is not JavaScript.
 */
export function pretty(source: string): string {
  const { program, tokens } = parsed(source);
  const breaks = new Set<number>();
  const opens = new Map<number, number>();
  const closes = new Map<number, number>();
  const operands = new Set<number>();
  const count = (counts: Map<number, number>, at: number): unknown => counts.set(at, (counts.get(at) ?? 0) + 1);
  full(program, (node) => {
    if (node.type === "BinaryExpression") operands.add(node.right.start);
    const lines = linesOf(node);
    const [first, last] = [lines[0], lines.at(-1)];
    if (!first || !last) return;
    for (const { start } of lines) breaks.add(start);
    if (node.type === "Program") return;
    count(opens, first.start);
    count(closes, last.end);
    if (node.end > last.end && source[node.end - 1] === "}") breaks.add(node.end - 1);
  });
  const parts: string[] = [];
  let [depth, copied, spaceNext] = [0, 0, false];
  for (const [index, { type, start, end }] of tokens.entries()) {
    const text = source.slice(start, end);
    const gap = source.slice(copied, start);
    const isCode = type !== tokTypes.template && type !== tokTypes.invalidTemplate;
    const isOperator = isCode && (SPACED.test(text) || operands.has(tokens[index + 1]?.start ?? -1));
    const spaced = spaceNext || isOperator || (type === tokTypes.braceL && source[start - 1] === ")");
    depth += opens.get(start) ?? 0;
    if (breaks.has(start) && copied > 0) parts.push(gap.trimEnd(), "\n", "  ".repeat(Math.min(depth, MAX_DEPTH)));
    else parts.push(gap || (spaced ? " " : ""));
    parts.push(text);
    if (end > start) depth -= closes.get(end) ?? 0;
    spaceNext = isOperator || type === tokTypes.comma || type === tokTypes.colon || type === tokTypes.semi;
    copied = end;
  }
  return parts.join("");
}
