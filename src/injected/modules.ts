import type { finder } from "@medv/finder";

/** Each file in `modules/` is bundled by itself, and is sent to a document only when a call there needs it. */
interface Modules {
  finder: typeof finder;
}

export function provide<Name extends keyof Modules>(name: Name, module: Modules[Name]): void {
  Reflect.set(globalThis, `pillion.${name}`, module);
}

export function provided<Name extends keyof Modules>(name: Name): Modules[Name] {
  return Reflect.get(globalThis, `pillion.${name}`);
}
