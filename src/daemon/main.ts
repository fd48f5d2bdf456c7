import { DURATIONS } from "../protocol/limits.ts";
import { Home } from "../store/home.ts";
import { runDaemon } from "./daemon.ts";

// Tests shorten the long timers with this, rather than wait ten minutes.
Object.assign(DURATIONS, JSON.parse(process.env.PILLION_DURATIONS ?? "{}"));

// On a full disk a write to daemon.log fails. Unhandled, that error would be logged in turn, for ever. It cannot go
// through `ignore` either, as the trace is written to the same file.
for (const log of [process.stdout, process.stderr]) log.on("error", () => undefined);

process.title = "pillion-daemon";
void runDaemon(new Home());
