import { parentPort, workerData } from "node:worker_threads";
import { pretty } from "./pretty.ts";

// A large bundle takes seconds, for which the daemon must not stand still.
parentPort?.postMessage(pretty(String(workerData)));
