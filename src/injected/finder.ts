import { finder } from "@medv/finder";
import type { Kernel } from "./kernel.ts";

/** The entry point of the bundle that gives a running kernel its selector library. */
declare const pillion: { kernel: Kernel };

pillion.kernel.finder = finder;
