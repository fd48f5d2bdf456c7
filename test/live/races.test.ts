import { setTimeout as pause } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { hasDesktop, succeeded, until, useRig } from "../support/index.ts";
import { openShared, waitUser } from "./fixtures.ts";

const PAGE = `<button id="go" style="margin:40px;font-size:30px">Go</button><input id="field"><input id="box" type="checkbox">
  <select id="list"><option>One<option>Two</select><script>
  const seen = { pointerdown: 0, keydown: 0 };
  for (const type in seen) addEventListener(type, () => seen[type]++);
</script>`;

const [RACES, ACTIONS] = process.env.PILLION_EVERY_LINK ? [250, 2_000] : [50, 400];

describe.skipIf(!hasDesktop)("telling the person from the agent", () => {
  // The person's 650 ms would make the races take minutes, and is not what is tested.
  const rig = useRig("extension", { headed: true, env: { PILLION_DURATIONS: JSON.stringify({ recentInputMs: 1 }) } });

  test.each(["pointerdown", "keydown"])(
    `none of ${RACES} of the person's %s events on the agent's own pixel or key is missed`,
    async (type) => {
      const { agent, tab } = await openShared(rig, PAGE);
      const point = await rig.person.pointAt(tab, "#go");
      await rig.person.clickAt(point);
      await until(() => tab.evaluate("seen.pointerdown === 1"));
      const action =
        type === "pointerdown" ? { action: "click", target: "#go" } : { action: "press", key: "k", target: "#go" };
      const outcomes = { won: 0, lost: 0, doubtful: 0 };

      for (let race = 0; race < RACES; race++) {
        await until(async () => {
          expect((await waitUser(agent, 5_000)).data).toMatchObject({ ready: true });
          return (await agent.sync({ view: false })).data.ready;
        });
        const before = agent.contextId;
        const person = type === "pointerdown" ? rig.person.clickAt(point) : rig.person.key("k");
        // Starting xdotool takes a few milliseconds, so these delays put the agent before, on and after the person.
        await pause(race % 25);
        const reply = await agent.act(action);
        await person;
        outcomes[reply.ok ? "won" : reply.error.details.effect_state === "none" ? "lost" : "doubtful"]++;
        await until(async () => {
          const { data } = await agent.sync({ view: false });
          return data.activity.length > 0 && data.context_id !== before;
        });
      }

      await waitUser(agent);
      const agents = (await tab.evaluate(`seen.${type}`)) - RACES - Number(type === "pointerdown");
      expect(agents).toBeGreaterThanOrEqual(outcomes.won);
      expect(agents).toBeLessThanOrEqual(outcomes.won + outcomes.doubtful);
    },
    120_000,
  );

  test(`${ACTIONS} actions are never taken for the person's, nor are a page's synthetic events`, async () => {
    const { agent, tab } = await openShared(
      rig,
      `${PAGE}<div contenteditable id="editor"></div><script>
          setInterval(() => {
            for (const type of ["pointerdown", "mousedown", "click"]) document.body.dispatchEvent(new PointerEvent(type, { bubbles: true }));
            document.body.dispatchEvent(new KeyboardEvent("keyup", { key: "a", bubbles: true }));
            document.body.dispatchEvent(new InputEvent("beforeinput", { bubbles: true }));
            forged.click();
          }, 50);
        </script><input id="forged" type="checkbox" hidden>`,
    );
    const round = (index: number) => [
      { action: "click", target: "#go" },
      { action: "fill", target: "#field", value: `v${index}` },
      { action: "press", target: "#field", key: index % 2 ? "Control+a" : "Backspace" },
      { action: "type", target: "#field", value: index % 2 ? "A" : "é" },
      { action: "check", target: "#box", checked: true },
      { action: "click", target: "#box" },
      { action: "select", target: "#list", value: index % 2 ? "One" : "Two" },
      { action: "press", target: "#go", key: index % 2 ? "Enter" : "Space" },
      { action: "fill", target: "#editor", value: `text ${index}` },
      { action: "click", target: "#go", click_count: 2 },
    ];

    for (let batch = 0; batch < ACTIONS / 50; batch++)
      succeeded(await agent.act({ steps: [0, 1, 2, 3, 4].flatMap((each) => round(batch * 5 + each)) }));

    const { data } = await agent.sync();
    expect(data).toMatchObject({ activity: [], context_id: agent.started.data.context_id });
    expect(await tab.evaluate("editor.textContent")).toBe(`text ${ACTIONS / 10 - 1}`);
  }, 180_000);
});
