import type { Site } from "../support/index.ts";

/** An address whose requests the site answers only once it is told to. */
export function heldRoute(site: Site, path: string): { release(): void } {
  let release = (): void => undefined;
  const released = new Promise<void>((resolve) => (release = resolve));
  site.route(path, () => released.then(() => "Released"));
  return { release };
}
