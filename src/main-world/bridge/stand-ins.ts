export type StandIn = (original: (args: unknown[]) => unknown, args: unknown[], self: unknown) => unknown;

/** Replaces a function of the page's world. Returns what puts it back, unless the page has replaced it again since. */
export function standInFor(path: string, method: string, standIn: StandIn): () => unknown {
  const owner = path.split(".").reduce<object | undefined>((parent, key) => parent && Reflect.get(parent, key), window);
  const original: unknown = owner && Reflect.get(owner, method);
  if (!owner || typeof original !== "function") return () => undefined;
  const replacement = new Proxy(original, {
    apply: (_original, self, args) => standIn((given) => Reflect.apply(original, self, given), args, self),
  });
  Reflect.set(owner, method, replacement);
  return () => Reflect.get(owner, method) === replacement && Reflect.set(owner, method, original);
}
