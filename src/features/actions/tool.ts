import * as z from "zod";
import { networkObservation, OPAQUE_ITEMS, receipts } from "../../core/gate/fields.ts";
import { defineTool, need, only } from "../../core/gate/operation.ts";
import { PillionError } from "../../protocol/errors.ts";
import { LIMITS } from "../../protocol/limits.ts";
import type { Verb } from "../../protocol/wire.ts";
import { STEP_ACTIONS, STEP_TAKES, type StepFields, stepFields, stepSchema, toStep } from "./action.ts";
import type { ActionEffects } from "./action-watcher.ts";
import { answerDialog, interact } from "./dialog.ts";
import type { StepOutcome } from "./steps.ts";

const OF_THE_CALL = [...Object.keys(receipts), "network_observation", "view"];

function verb(action: StepFields["action"], summary: string, ...positional: string[]): Verb {
  return { name: action, summary, fixed: { action }, positional, flags: [...STEP_TAKES[action], ...OF_THE_CALL] };
}

export type InteractData = ActionEffects & Partial<StepOutcome> & { steps?: StepOutcome[] };

export const interactTool = defineTool({
  name: "browser_interact",
  description:
    "Act on target (@ref or CSS) with real input. Refused if its label, record or price is not as you saw it, or expect fails. Returns changes, or sync after a navigation. fill replaces value and never submits; press takes key (without target: observation_id); scroll finds until_text or collects a long list; drag drops target on to. click also takes a screenshot's capture_id, x, y (with observation_id). upload takes files; download saves to output. steps: up to 50 actions with these same fields.",
  effect: "acts",
  servers: ["browser"],
  fields: {
    action: z.enum([...STEP_ACTIONS, "dialog"]).optional(),
    ...stepFields,
    accept: z.boolean().optional(),
    steps: z.array(stepSchema).min(1).max(LIMITS.steps).meta(OPAQUE_ITEMS).optional(),
    ...receipts,
    ...networkObservation,
    view: z.boolean().optional(),
  },
  verbs: [
    verb("click", "Click a node, or a pixel of a screenshot", "[target]"),
    verb("upload", "Give files to an input, a button or a drop zone", "<target>", "<files...>"),
    verb("download", "Click, and save the download that follows", "<target>", "[output]"),
    verb("hover", "Point at a node", "<target>"),
    verb("fill", "Replace a field's text", "<target>", "[value]"),
    verb("type", "Type into a field, key by key", "<target>", "[value]"),
    verb("select", "Choose an option", "<target>", "[value]"),
    verb("check", "Tick a box; --no-checked clears it", "<target>"),
    verb("press", "Press a key", "<key>", "[target]"),
    verb("drag", "Drag a node onto another", "<target>", "<to>"),
    verb("scroll", "Scroll the page or a list", "[target]"),
    {
      name: "dialog",
      summary: "Answer a dialog with --accept or --no-accept",
      fixed: { action: "dialog" },
      flags: ["accept", "value"],
    },
    { name: "steps", summary: "Run a JSON list of actions", positional: ["<steps>"], flags: OF_THE_CALL },
  ],
  async run(args, call): Promise<InteractData> {
    const {
      context_id,
      observation_id,
      ignore_volatile,
      depends_on,
      idempotency_key: _key,
      view,
      steps,
      ...single
    } = args;
    const options = { context_id, observation_id, ignore_volatile, depends_on, view };
    if (steps) {
      if (single.action)
        throw new PillionError("INVALID_ARGUMENT", "Give action or steps, not both.", { reason: "steps" });
      only(single, "A call with steps", []);
      const checked = steps.map((step, index) =>
        inStep(index, () => toStep({ timeout_ms: args.timeout_ms, ...step }, call.runtime)),
      );
      return interact(call, checked, options);
    }
    const action = need(single.action, "action", "browser_interact without steps");
    if (action === "dialog") {
      only(single, action, ["accept", "value"]);
      return answerDialog(call, need(single.accept, "accept", action), single.value, view);
    }
    const { steps: outcomes, ...effects } = await interact(
      call,
      [toStep({ ...single, action }, call.runtime)],
      options,
    );
    return { ...outcomes[0], ...effects };
  },
});

function inStep<Result>(index: number, check: () => Result): Result {
  try {
    return check();
  } catch (thrown) {
    const { code, message, facts } = PillionError.from(thrown);
    throw new PillionError(code, `steps[${index}]: ${message}`, { ...facts, step: index });
  }
}
