import type { KernelOptions } from "../protocol/kernel.ts";
import { createEntryPoints } from "./api.ts";
import { Kernel } from "./kernel.ts";
import { wakeExistingKernel } from "./kernel-port.ts";
import { acceptNodesOfAncestors } from "./runtime/realms.ts";

/** The entry point of the kernel's bundle. The daemon wraps the bundle in a function that takes `boot`. */
declare const boot: KernelOptions;

if (!wakeExistingKernel(boot.portName)) {
  acceptNodesOfAncestors();
  const kernel = new Kernel();
  const pillion = createEntryPoints(kernel);
  Object.assign(globalThis, { pillion });
  kernel.start(boot, ({ method, argument, serial, lastReply }) => pillion.call(method, argument, serial, lastReply));
}
