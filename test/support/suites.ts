import { afterAll, afterEach, beforeAll, describe } from "vitest";
import { hasDesktop } from "./display.ts";
import { LINKS, type Link, Rig, type RigOptions } from "./rig.ts";

/** For the slowest suites. `npm test` has ten minutes, so their second link is left to `npm run verify`. */
export const COSTLY_LINKS: readonly Link[] = process.env.PILLION_EVERY_LINK ? ["extension", "launch"] : ["extension"];

/** One rig for the enclosing file or suite, reset after each test. */
export function useRig(link: Link, options?: RigOptions): Rig {
  const rig = new Rig(link, options);
  beforeAll(async () => {
    await rig.start();
    // A launched browser ends with its last session. One that is never used saves starting it for each test.
    if (link === "launch" && !options?.headed) await rig.cli("open", "--mode", "launch", "--headless");
  });
  afterEach(() => rig.reset());
  afterAll(() => rig.close());
  return rig;
}

/** Declares the same tests once for each link. Headed ones are skipped on a machine without a virtual desktop. */
export function eachLink(
  declareTests: (rig: Rig) => void,
  { links = LINKS, ...options }: RigOptions & { links?: readonly Link[] } = {},
): void {
  for (const link of links) {
    describe.skipIf(options.headed && !hasDesktop)(`${link} link`, () => declareTests(useRig(link, options)));
  }
}
