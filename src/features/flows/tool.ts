import * as z from "zod";
import type { CallContext } from "../../core/gate/call-context.ts";
import { likelyFields, OUTPUT_FIELDS, path, UNLISTED } from "../../core/gate/fields.ts";
import { checkTabAccess, passGate } from "../../core/gate/gate.ts";
import { defineOperation, defineTool } from "../../core/gate/operation.ts";
import { Deadline } from "../../primitives/deadline.ts";
import { advice, tool } from "../../protocol/advice.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { LIMITS } from "../../protocol/limits.ts";
import { type StepKind, stepsField } from "../actions/index.ts";
import { fileRoots } from "../files/index.ts";
import { draftFromSession } from "./agent-trail.ts";
import { FLOW_SCHEMA, type Flow, flowName, parseFlow, sampleValues } from "./format.ts";
import { findFlow, flowsHome, isSaved, listFlows, requireFreeName, saveFlow } from "./library.ts";
import { planRow } from "./plan.ts";
import { toPlaywright } from "./playwright.ts";
import { type Recorded, Recording } from "./recording.ts";
import { awaitRun, checkRun, findRun, readInput, startRun } from "./start-run.ts";
import { placeholdersIn } from "./template.ts";

const name = flowName.describe("what to call the flow");
const flow = path.describe("a flow's name, or the path of its file");
const overwrite = OUTPUT_FIELDS.overwrite.meta({ ...UNLISTED, description: "replace an existing flow or file" });
const INPUT_FIELDS = {
  flow,
  params: z
    .record(z.string(), z.union([z.string(), z.number(), z.boolean()]))
    .meta(likelyFields("name"))
    .optional()
    .describe("a value for each parameter"),
  rows: path.optional().describe("a CSV file with a column for each parameter"),
};

type Saved = Pick<Flow, "name" | "params" | "example" | "steps"> & { path: string };

function savedReply(
  { response }: CallContext,
  { flow: { name, params, example, steps }, path, notes }: Recorded,
): Saved {
  for (const note of notes) response.warn(note);
  return { name, path, params, ...(example && { example }), steps };
}

/** A flow of the given steps. One that mends a saved flow keeps the rest of it. */
async function flowOfSteps(call: CallContext, name: string, steps: object[]): Promise<Flow> {
  const earlier = isSaved(flowsHome(call), name) ? (await findFlow(call, name)).flow : undefined;
  const params = [...new Set(placeholdersIn(JSON.stringify(steps).replaceAll("\\\\", "\\")))];
  return parseFlow({ schema: FLOW_SCHEMA, name, ...earlier, params, steps });
}

function saveOperation(kinds: readonly StepKind[]) {
  return defineOperation({
    action: "save",
    summary: "Draft a flow from what this session did, or store given steps",
    fields: {
      name,
      steps: stepsField<object>().optional().meta(UNLISTED).describe("steps to store in place of a draft"),
      overwrite,
    },
    access: "manage_daemon",
    effect: "manages",
    async run(args, call): Promise<Saved> {
      const home = flowsHome(call);
      if (!args.overwrite) requireFreeName(home, args.name);
      const draft = args.steps
        ? { flow: await flowOfSteps(call, args.name, args.steps), notes: [] }
        : await passGate(call, "find_tabs", args, (context) => draftFromSession(context, args.name));
      if (args.steps) planRow(draft.flow, sampleValues(draft.flow), kinds, call);
      return savedReply(call, { ...draft, path: (await saveFlow(home, draft.flow, args.name)).path });
    },
  });
}

const record = defineOperation({
  action: "record",
  summary: "Record the person's demonstration, until they press Done",
  fields: { name, overwrite },
  access: "attend",
  effect: "manages",
  async run(args, context): Promise<Saved | { recording: true; next: string }> {
    const { session, tab, response, deadline } = context;
    let recording = Recording.of(session);
    if (recording && recording.name !== args.name)
      throw invalid("name", `This session is recording ${recording.name}.`);
    if (!recording) {
      if (!args.overwrite) requireFreeName(flowsHome(context), args.name);
      await tab.attached(deadline);
      checkTabAccess(context, "read");
      if (!session.visible) {
        throw new PillionError("BROWSER_UNAVAILABLE", "The browser is headless, so nobody can show it anything.", {
          reason: "headless",
          retryable: false,
          recovery: "Record in a browser that has a window.",
        });
      }
      recording = new Recording(session, tab, args.name, flowsHome(context));
      await deadline.race((await session.link(deadline)).showTab(tab.id));
    }
    const ended = recording.saved.then(
      () => true,
      () => true,
    );
    if (!(await deadline.race(Deadline.within(deadline.waitBudgetMs, () => ended).catch(() => false))))
      return {
        recording: true,
        next: response.word(advice`The person has not pressed Done: call ${tool("browser_flow", "record")} again.`),
      };
    recording.forget();
    return savedReply(context, await recording.saved);
  },
});

function runOperation(kinds: readonly StepKind[]) {
  return defineOperation({
    action: "run",
    summary: "Run a flow once, or once for each row",
    fields: {
      ...INPUT_FIELDS,
      output: path.optional().describe("a .csv or .json file for each row's state and what it read"),
      again: z.boolean().optional().describe("also run rows that are done or unknown"),
      parallel: z
        .int()
        .min(1)
        .max(LIMITS.flowSessions)
        .optional()
        .meta({ ...UNLISTED, description: "how many sessions share the rows" }),
      keep_going: z
        .boolean()
        .optional()
        .meta({ ...UNLISTED, description: "go on after a row has failed" }),
      dry_run: z
        .boolean()
        .optional()
        .meta({ ...UNLISTED, description: "only check the flow and the rows" }),
      background: z
        .boolean()
        .optional()
        .meta({ ...UNLISTED, description: "return at once, with the job's id" }),
      overwrite,
    },
    access: "manage_daemon",
    effect: "acts",
    async run(args, call) {
      const input = await checkRun(call, args, kinds);
      return args.dry_run
        ? { rows: input.rows.length }
        : awaitRun(call, await startRun(call, args, input, kinds), !args.background);
    },
  });
}

const wait = defineOperation({
  action: "wait",
  summary: "Wait for a run that is under way",
  fields: { job_id: z.string().max(100).describe("from run") },
  access: "manage_daemon",
  effect: "reads",
  run: async (args, call) => awaitRun(call, findRun(call, args)),
});

const list = defineOperation({
  action: "list",
  summary: "List the saved flows",
  fields: {},
  access: "manage_daemon",
  effect: "reads",
  run: async (_args, call) => ({ flows: listFlows(flowsHome(call)) }),
});

const show = defineOperation({
  action: "show",
  summary: "Show a flow",
  fields: { flow },
  access: "manage_daemon",
  effect: "reads",
  async run(args, call) {
    const found = await findFlow(call, args.flow);
    return { ...found.flow, path: found.path };
  },
});

const exportTest = defineOperation({
  action: "export",
  summary: "Write a flow as a Playwright test",
  fields: {
    ...INPUT_FIELDS,
    output: path.optional().describe("the test's file; by default, <name>.spec.js"),
    overwrite,
  },
  access: "manage_daemon",
  effect: "manages",
  async run(args, call) {
    const input = await readInput(call, args, true);
    const file = await fileRoots(call).output(args.output ?? `${input.flow.name}.spec.js`, args.overwrite);
    return { file: await file.write(toPlaywright(input.flow, input.rows)) };
  },
});

/** `browser_flow`, whose flows are made of these kinds of step. */
export function flowTool(kinds: readonly StepKind[]) {
  return defineTool({
    name: "browser_flow",
    description:
      "Repeat a job with no model. save (name) what you did, or record the person; run flow with params or CSV rows, each once unless again.",
    servers: ["browser"],
    helpGroup: "Flows",
    command: "flow",
    operations: [saveOperation(kinds), record, runOperation(kinds), wait, list, show, exportTest],
  });
}
