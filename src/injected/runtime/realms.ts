/**
 * A node gets its prototype from the frame whose script first reaches it. When a page moves nodes into a frame of its own
 * origin, as TinyMCE does, that is the parent's kernel, and `instanceof` would fail here for them and for the nodes around
 * them. This makes it accept the classes of the ancestors too. Only the kernel's world sees the change.
 */
export function acceptNodesOfAncestors(): void {
  const realms: Window[] = [window];
  for (let each: Window = window; each !== each.parent && isReachable(each.parent); each = each.parent)
    realms.push(each.parent);
  if (realms.length === 1) return;
  const { isPrototypeOf: isInChainOf } = Object.prototype;
  // Every class of node inherits this from `Node`.
  Object.defineProperty(Node, Symbol.hasInstance, {
    configurable: true,
    value(this: typeof Node, value: object): boolean {
      if (isInChainOf.call(Node.prototype, value)) return isInChainOf.call(this.prototype, value);
      return realms.some((realm) =>
        isInChainOf.call(Reflect.get(realm, this.name)?.prototype ?? this.prototype, value),
      );
    },
  });
}

export function isReachable(other: Window): boolean {
  // The window of another origin hides its prototype.
  return Object.getPrototypeOf(other) !== null;
}
