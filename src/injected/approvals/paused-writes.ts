import type { PauseState } from "../../protocol/bridge.ts";
import type { Presence } from "../person/presence.ts";
import { bridge } from "../runtime/bridge.ts";

/** The person's input ends the pause here and at once, as their Enter may send a form before the daemon hears of it. */
export function pauseWrites(presence: Presence, state: PauseState): void {
  bridge?.call("pauseWrites", state);
  presence.onIntervention = state === "off" ? undefined : () => pauseWrites(presence, "off");
}
