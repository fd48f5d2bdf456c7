import type { Presence } from "../person/presence.ts";
import { bridge } from "../runtime/bridge.ts";

/** The person's input ends the pause here and at once, as their Enter may send a form before the daemon hears of it. */
export function pauseWrites(presence: Presence, pauses: boolean): void {
  bridge?.call("pauseWrites", pauses);
  presence.onIntervention = pauses ? () => pauseWrites(presence, false) : undefined;
}
