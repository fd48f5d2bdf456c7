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
  /** Runs an agent's script in the page's own world; it expects a `request` in scope. */
  const source: string;
  export default source;
}

declare module "built:console-limit" {
  /** Limits how fast a page or worker may log, for a few seconds. */
  const source: string;
  export default source;
}

declare module "built:bridge" {
  /** The kernel's helper in the page's own world; it expects a `bridgeName` in scope. */
  const source: string;
  export default source;
}

declare module "built:catalog" {
  const catalog: import("./catalog.ts").CatalogEntry[];
  export default catalog;
}

declare module "built:devices" {
  /** The devices that can be emulated, by name. */
  const devices: Record<
    string,
    {
      userAgent: string;
      viewport: { width: number; height: number; deviceScaleFactor: number; isMobile: boolean; hasTouch: boolean };
    }
  >;
  export default devices;
}
