import * as z from "zod";
import { target } from "../../core/gate/fields.ts";
import { perform } from "./perform.ts";
import { aimAt, keysOf, modifiers, POINT_FIELDS, placeOf } from "./points.ts";
import { defineAction } from "./steps.ts";

export const LEFT_CLICK = { kind: "click", clicks: 1, button: "left" } as const;

export const click = defineAction({
  action: "click",
  summary: "Click a node, or a point",
  doing: "Clicking",
  fields: {
    target: target.optional(),
    button: z.enum(["left", "middle", "right"]).default("left").describe("the mouse button"),
    click_count: z.int().min(1).max(3).default(1).describe("2 for a double click"),
    modifiers,
    ...POINT_FIELDS,
  },
  shell: { positional: ["[target]"], examples: ["@e12 --context-id <id>"] },
  prepare: (args) => ({ ...args, place: placeOf(args, "click") }),
  async run({ place, button, click_count: clicks, modifiers }, step) {
    const { session, tab } = step.action;
    const { target, position } = await aimAt(step, place);
    const behind = session.liveLink?.keyToStayBehind(tab.id);
    return perform(target, { kind: "click", button, clicks, position, modifiers: keysOf(modifiers, step), behind });
  },
});

export const hover = defineAction({
  action: "hover",
  summary: "Point at a node, or a point",
  doing: "Pointing at",
  fields: { target: target.optional(), ...POINT_FIELDS },
  shell: { positional: ["[target]"] },
  prepare: (args) => placeOf(args, "hover"),
  async run(place, step) {
    const { target, position } = await aimAt(step, place);
    return perform(target, { kind: "hover", position });
  },
});
