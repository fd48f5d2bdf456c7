import { hasDesktop } from "../../test/support/display.ts";
import { rig } from "../../test/support/rig.ts";
import { until } from "../../test/support/until.ts";
import { medians } from "../timing.ts";
import type { Probe } from "./probe.ts";

/** It reports on release, so that its request is not in the way of the press. */
const PAGE = `<label>Note <input id="note"></label><script>
  let pressedAt;
  note.onkeydown = (event) => { pressedAt = performance.timeOrigin + event.timeStamp };
  note.onkeyup = () => hit("key", pressedAt);
  note.onclick = () => hit("focused");
</script>`;

/** The daemon's times are cut to whole milliseconds. */
const MEAN_CUT_MS = 0.5;

export const keyToDaemon: Probe = {
  name: "key",
  title: "From the person's key to the daemon's knowing",
  rounds: 21,
  async run(rounds, teardown) {
    if (!hasDesktop) return [];
    const on = teardown.own(await rig("extension", { headed: true }));
    const agent = await on.open(PAGE, { show: true });
    await on.person.click(await on.tabOf(agent), "#note");
    await on.site.waitFor("focused");

    let keys = 0;
    let lastKnown = 0;
    const [value] = await medians(rounds, async () => {
      await on.person.key("a");
      const pressedAt: number = await on.site.waitFor("key", ++keys);
      lastKnown = await until(async () => {
        const latest = (await agent.sync()).data.activity.at(-1);
        return latest?.kind === "edit" && Date.parse(latest.at) > lastKnown && Date.parse(latest.at);
      });
      return lastKnown + MEAN_CUT_MS - pressedAt;
    });
    return [{ title: this.title, value, goal: 10, unit: "ms" }];
  },
};
