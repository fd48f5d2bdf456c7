/** A bundle of its own, loaded on first use. Nothing of Pillion's belongs here: its classes would be copies. */
export { AnyMap, generatedPositionFor, LEAST_UPPER_BOUND, traceSegment } from "@jridgewell/trace-mapping";
export { zip } from "fflate";
