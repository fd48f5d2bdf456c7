import { type AnyNode, type Program, parse } from "acorn";
import { ancestor } from "acorn-walk";
import MagicString from "magic-string";
import type { PreparedScript } from "../../browser/page/script-execution.ts";
import { refusedAsWrite } from "../../browser/page/script-execution.ts";
import { invalid, messageOf } from "../../protocol/errors.ts";
import { HELPERS, POLYFILLED_READS } from "../../protocol/script.ts";

const LOOP = /^(?:For|ForIn|ForOf|While|DoWhile)Statement$/;
const FUNCTION = /^(?:FunctionDeclaration|FunctionExpression|ArrowFunctionExpression)$/;

function parsed(script: string): Program {
  return parse(script, {
    ecmaVersion: "latest",
    allowReturnOutsideFunction: true,
    allowAwaitOutsideFunction: true,
    allowHashBang: false,
    preserveParens: true,
  });
}

/** As in a console, `{a: 1}` is an object and not a block. */
function read(script: string): { text: string; program: Program } {
  if (/^\s*\{/.test(script)) {
    const text = `(${script.replace(/[;\s]+$/, "")}\n)`;
    try {
      return { text, program: parsed(text) };
    } catch {
      // It is a block after all.
    }
  }
  try {
    return { text: script, program: parsed(script) };
  } catch (error) {
    throw invalid("script", `The script is not valid JavaScript: ${messageOf(error)}.`);
  }
}

/** The expressions whose value is the script's, should it end there. */
function lastExpressions(node: AnyNode | null | undefined): AnyNode[] {
  switch (node?.type) {
    case "ExpressionStatement":
      return [node.expression];
    case "Program":
    case "BlockStatement":
      return lastExpressions(node.body.findLast(({ type }) => !/^(?:EmptyStatement|FunctionDeclaration)$/.test(type)));
    case "IfStatement":
      return [node.consequent, node.alternate].flatMap(lastExpressions);
    case "TryStatement":
      return [node.block, node.handler?.body].flatMap(lastExpressions);
    default:
      return [];
  }
}

function bare(node: AnyNode): AnyNode {
  return node.type === "ParenthesizedExpression" ? bare(node.expression) : node;
}

/** Whether the function at this place in a chain of ancestors runs on the spot, and so is handed to nobody. */
function runsAtOnce(chain: AnyNode[], index: number): boolean {
  const user = chain.slice(0, index).findLast(({ type }) => type !== "ParenthesizedExpression");
  if (user?.type === "CallExpression") return bare(user.callee) === chain[index];
  return user?.type === "NewExpression" && user.callee.type === "Identifier" && user.callee.name === "Promise";
}

function isInCallback(chain: AnyNode[]): boolean {
  return chain.some(({ type }, index) => FUNCTION.test(type) && !runsAtOnce(chain, index));
}

function isOptional(node: AnyNode): boolean {
  if (node.type === "MemberExpression") return node.optional || isOptional(node.object);
  return node.type === "CallExpression" && (node.optional || isOptional(node.callee));
}

/** Parses a script, so that one that cannot run is never sent, and makes it a function of the host's helpers. */
export function prepare(script: string, readOnly: boolean): PreparedScript {
  try {
    return rewritten(script, readOnly);
  } catch (error) {
    throw error instanceof RangeError ? invalid("script", "The script is nested too deeply.") : error;
  }
}

function rewritten(script: string, readOnly: boolean): PreparedScript {
  const { text, program } = read(script);
  const edited = new MagicString(text);
  const wrap = ({ start, end }: AnyNode, opening: string): void => {
    edited.prependRight(start, opening).appendLeft(end, ")");
  };
  const found = { isAsync: false, mayRunLong: false, hasCallbacks: false };
  const waits = (chain: AnyNode[]): void => {
    // What follows an `await` would run after the engine has stopped checking.
    if (readOnly) throw refusedAsWrite("The script waits");
    found.mayRunLong = true;
    found.isAsync ||= !chain.some(({ type }) => FUNCTION.test(type));
  };
  // Children are visited first, so each wrapper goes outside those within it.
  ancestor(program, {
    AwaitExpression({ argument }, _state, chain) {
      waits(chain);
      // A callback may be the page's for good, and must not hang once the script is halted.
      if (!isInCallback(chain)) wrap(argument, ` ${HELPERS}.haltable(`);
    },
    Statement(node, _state, chain) {
      if (node.type === "ForOfStatement" && node.await) waits(chain);
      found.mayRunLong ||= LOOP.test(node.type);
    },
    Function(_node, _state, chain) {
      found.hasCallbacks ||= isInCallback(chain);
    },
    CallExpression({ callee }) {
      if (!readOnly || callee.type !== "MemberExpression" || callee.object.type === "Super") return;
      const { object, property, computed, optional } = callee;
      if (computed || property.type !== "Identifier" || !POLYFILLED_READS.some((name) => name === property.name))
        return;
      wrap(object, ` ${HELPERS}.withPolyfills(`);
      if (!optional && isOptional(object)) edited.update(object.end, property.start, "?.");
    },
  });
  for (const expression of lastExpressions(program)) wrap(expression, "return(");
  const { isAsync, ...facts } = found;
  return { source: `${isAsync ? "async " : ""}function(${HELPERS}){${edited}\n}`, readOnly, ...facts };
}
