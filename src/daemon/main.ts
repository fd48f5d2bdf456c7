import { DURATIONS } from "../protocol/limits.ts";
import { Home } from "../store/home.ts";
import { runDaemon } from "./daemon.ts";

// Tests shorten the long timers with this, rather than wait ten minutes.
Object.assign(DURATIONS, JSON.parse(process.env.PILLION_DURATIONS ?? "{}"));

process.title = "pillion-daemon";
void runDaemon(new Home());
