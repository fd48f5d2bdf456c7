import { parentPort, workerData } from "node:worker_threads";
import beautify from "js-beautify";

// A large bundle takes seconds, for which the daemon must not stand still.
parentPort?.postMessage(beautify.js(String(workerData), { indent_size: 2, eol: "\n", max_preserve_newlines: 2 }));
