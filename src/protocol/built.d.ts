/** Modules that the build makes from other parts of the source. */

declare module "built:kernel" {
  /** The page kernel, bundled; it expects a `boot` in scope. */
  const source: string;
  export default source;
}

declare module "built:reader" {
  /** Reads a tab that is not managed, and leaves nothing behind. */
  const source: string;
  export default source;
}

declare module "built:script-host" {
  /** Runs an agent's script in the page's own world; it expects an `order` in scope. */
  const source: string;
  export default source;
}

declare module "built:plain-click" {
  /** Shows the page one click without its modifier key; it expects an `order` in scope. */
  const source: string;
  export default source;
}

declare module "built:catalog" {
  const catalog: import("./wire.ts").CatalogEntry[];
  export default catalog;
}
