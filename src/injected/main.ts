import type { KernelOptions } from "../protocol/kernel.ts";
import { createEntryPoints } from "./api.ts";
import { Kernel } from "./kernel.ts";

/** The entry point of the kernel's bundle. The daemon wraps the bundle in a function that takes `boot`. */
declare const boot: KernelOptions;

const kernel = new Kernel();
Object.assign(globalThis, { pillion: createEntryPoints(kernel) });
kernel.start(boot);
