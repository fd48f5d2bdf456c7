/** `instanceof` would miss what comes from a same-origin frame. */

export function kindOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice(8, -1);
}

export function isNode(value: unknown): value is Node {
  return typeof value === "object" && value !== null && "nodeType" in value && kindOf(value) !== "Object";
}

export function isElement(value: unknown): value is Element {
  return isNode(value) && value.nodeType === 1;
}
