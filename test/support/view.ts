export interface ViewNode {
  ref: string;
  role: string;
  name: string;
  /** The node as the view prints it, with its states and value. */
  printed: string;
}

const NODE = /\[(@e\d+) ([\w-]+) ?([^;\]]*)(?:"(?:\\.|[^"\\\n])*"|[^\]])*\]/g;

/** The actionable nodes in a view that have this role and name, in order. */
export function nodesIn(view: string, role: string, name?: string | RegExp): ViewNode[] {
  const isNamed = (node: ViewNode) =>
    name instanceof RegExp ? name.test(node.name) : name === undefined || name === node.name;
  return [...view.matchAll(NODE)]
    .map(([printed, ref = "", role = "", name = ""]) => ({ ref, role, name, printed }))
    .filter((node) => node.role === role && isNamed(node));
}

/** The one node with this role and name. */
export function nodeIn(view: string, role: string, name?: string | RegExp): ViewNode {
  const [node, ...others] = nodesIn(view, role, name);
  if (node && others.length === 0) return node;
  throw new Error(`${node ? "More than one" : "No"} ${role} ${name ?? ""} is in the view:\n${view.slice(0, 4000)}`);
}

/** The refs of the nameless controls whose hint matches, in order. */
export function refsWithHint(view: string, hint: RegExp): string[] {
  const hinted = [...view.matchAll(/\[(@e\d+) [^\]]*hint=([^;\]]*)/g)];
  return hinted.flatMap(([, ref = "", text = ""]) => (hint.test(text) ? [ref] : []));
}

export function refWithHint(view: string, hint: RegExp): string {
  const [ref, ...others] = refsWithHint(view, hint);
  if (ref && others.length === 0) return ref;
  throw new Error(`${ref ? "More than one" : "No"} hint in the view matches ${hint}:\n${view.slice(0, 4000)}`);
}
