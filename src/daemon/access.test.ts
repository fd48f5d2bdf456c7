import { writeFileSync } from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import { type FakeSession, fakeSession } from "../../test/support/in-process-daemon.ts";
import { Adoption } from "../core/control/adoption.ts";
import type { Operation, Tool } from "../core/gate/operation.ts";
import { PillionError } from "../protocol/errors.ts";
import { TOOLS } from "./tools.ts";

/** Every operation in every control state. What is expected is written out here, apart from the access table. */

const STATES: Record<string, { code: string; enter(fake: FakeSession): unknown }> = {
  stopped: { code: "USER_ABORTED", enter: ({ page }) => page.signal({ type: "command", command: "stop" }) },
  suspended: {
    code: "ADOPTED_TAB_SUSPENDED",
    enter: ({ tab }) => Object.assign(tab, { adoption: new Adoption(tab.claim) }).adoption.suspend("lease_changed"),
  },
  help: { code: "USER_ACTIVE", enter: ({ tab }) => tab.help.begin({ message: "Sign in", targets: [], until: [] }) },
  held: { code: "USER_ACTIVE", enter: ({ page }) => page.signal({ type: "command", command: "hold" }) },
  editing: {
    code: "USER_ACTIVE",
    enter: ({ page }) => page.signal({ type: "intervention", count: 1, kind: "edit", name: "", ongoing: "editing" }),
  },
  revoked: { code: "CONTEXT_REVOKED", enter: ({ tab }) => tab.control.contexts.revoke("human_intervention") },
  denied: {
    code: "FORBIDDEN",
    enter: ({ runtime }) => writeFileSync(runtime.home.path("config.json"), '{"deny_sites":["shop.test"]}'),
  },
  dialog: { code: "DIALOG_OPEN", enter: ({ page }) => page.openDialog("Sure?") },
  paused: { code: "PAGE_PAUSED", enter: ({ tab }) => tab.page?.block("paused", new PillionError("PAGE_PAUSED", "")) },
};

const READ = "stopped suspended denied dialog paused";
const PERSON = "stopped suspended help held editing";
const ACT = `${PERSON} revoked denied dialog paused`;
const DEBUG = "stopped suspended help denied dialog";

/** The states in which calls are refused, and those calls. A `*` stands for the tool's other operations. */
const REFUSED_IN: [states: string, calls: string][] = [
  ["", "session:start session:status session:list session:stop run_ops:* job_ops:*"],
  ["", "tab_lifecycle:keep tab_lifecycle:release_adopted tab_lifecycle:finalize_task"],
  ["", "flow:*"],
  ["stopped", "flow:record session:wait_user session:request_help tab_lifecycle:* execute_js:tabs"],
  ["stopped held", "tab_lifecycle:create tab_lifecycle:adopt_existing"],
  ["stopped suspended", "logs:* tab_lifecycle:inspect_close_adopted"],
  ["stopped suspended denied paused", "session:sync"],
  [READ, "extract:* scan:* diff:* wait:*"],
  [`${READ} help`, "screenshot:*"],
  [`${READ} help held`, "wait:function execute_js:read_only"],
  [PERSON, "tab_lifecycle:close"],
  [`${PERSON} denied dialog paused`, "scan:url"],
  [`${PERSON} dialog paused`, "tab_lifecycle:set_policy tab_lifecycle:emulate tab_lifecycle:close_adopted"],
  [`${PERSON} revoked dialog paused`, "navigate:*"],
  [`${PERSON} denied paused`, "interact:dialog"],
  [ACT, "interact:* execute_js:* job_ops:start js_hooks:add"],
  [DEBUG, "js_scripts:* js_network:* js_hooks:* js_debugger:* js_storage:* js_evidence:*"],
  [`${PERSON} denied dialog`, "js_debugger:break js_debugger:pause js_debugger:writes"],
  [`${PERSON} denied dialog`, "js_debugger:step_over js_debugger:step_into js_debugger:step_out"],
];

/** A value for each field that some operation needs. */
const SAMPLES: Record<string, unknown> = {
  ...Object.fromEntries(["target", "to", "selector"].map((field) => [field, "@e1"])),
  ...{
    url: "https://other.test/",
    key: "Enter",
    format: "rows",
    output: "a.csv",
    accept: true,
    files: ["a.txt"],
    tab_id: "1",
    script: "1",
  },
  ...{ command: '{"cmd":"cdp","method":"DOM.enable"}', steps: [{ action: "hover", target: "@e1" }] },
};

/** Calls that need more than their required fields, and those whose access depends on a field. */
const EXTRA: Record<string, object> = {
  "interact:click": { target: "@e1" },
  "interact:hover": { target: "@e1" },
  "interact:drag": { target: "@e1", to: "@e2" },
  "interact:fill": { value: "a" },
  "interact:type": { value: "a" },
  "interact:select": { value: "a" },
  "js_hooks:add": { kind: "fetch" },
};
const VARIANTS: [name: string, tool: string, args: object][] = [
  ["execute_js:read_only", "browser_execute_js", { script: "1", read_only: true }],
  ["execute_js:tabs", "browser_execute_js", { command: '{"cmd":"tabs"}' }],
  ["js_debugger:writes", "js_debugger", { action: "evaluate", expression: "a = 1", read_only: false }],
];

function sampleCall(tool: Tool, { action, fields }: Operation, ids: object): [string, string, object] {
  const name = `${tool.name.replace("browser_", "")}:${action ?? ("url" in fields ? "url" : "*")}`;
  const required = Object.keys(fields).filter((field) => !fields[field]?.safeParse(undefined).success);
  const args = {
    ...(action && { [tool.selector ?? "action"]: action }),
    ...Object.fromEntries(required.map((field) => [field, SAMPLES[field] ?? "x"])),
    ...Object.fromEntries(Object.entries(ids).filter(([field]) => field in fields)),
    ...EXTRA[name],
  };
  return [name, tool.name, args];
}

function refusedIn(name: string): string[] {
  const row = (key: string) => REFUSED_IN.find(([, calls]) => calls.split(" ").includes(key));
  const [states] = row(name) ?? row(name.replace(/:.*/, ":*")) ?? [];
  if (states === undefined) throw new Error(`Say in this test in which states ${name} is refused.`);
  return states.split(" ");
}

afterEach(() => vi.restoreAllMocks());

test.each(["none", ...Object.keys(STATES)])(
  "each operation runs or is refused as it should in state %s",
  async (state) => {
    const fake = await fakeSession();
    const { context_id, observation_id } = fake;
    const operations = (TOOLS as readonly Tool[]).flatMap((tool) =>
      tool.operations.map((each) => [tool, each] as const),
    );
    const calls = [
      ...operations.map(([tool, each]) => sampleCall(tool, each, { context_id, observation_id })),
      ...VARIANTS,
    ];
    for (const [, operation] of operations) vi.spyOn(operation, "run").mockResolvedValue("ran");
    STATES[state]?.enter(fake);

    const outcomes: string[] = [];
    for (const [name, tool, args] of calls) {
      const { data, error } = await fake.call(tool, { ...args });
      outcomes.push(`${name} ${data ?? `${error.code} ${error.details.effect_state}`}`);
    }

    expect(calls.length).toBeGreaterThan(80);
    expect(outcomes).toEqual(
      calls.map(([name]) => `${name} ${refusedIn(name).includes(state) ? `${STATES[state]?.code} none` : "ran"}`),
    );
  },
);

test("the person's own tab can only be read, and not even that after Stop", async () => {
  const fake = await fakeSession();
  const operations = (TOOLS as readonly Tool[]).flatMap((tool) => tool.operations.map((each) => [tool, each] as const));
  const onTabs = operations.filter(([, { access }]) => !/^(?:manage_|find_tabs|add_tab)/.test(String(access)));
  for (const [, operation] of operations) vi.spyOn(operation, "run").mockResolvedValue("ran");
  const namesThatRun = async (): Promise<string[]> => {
    const calls = onTabs.map(([tool, operation]) => sampleCall(tool, operation, {}));
    const replies = await Promise.all(calls.map(([, tool, args]) => fake.call(tool, { ...args, tab_id: "own" })));
    for (const { error } of replies) expect(error?.code ?? "TAB_NOT_MANAGED").toMatch(/TAB_NOT_MANAGED|USER_ABORTED/);
    return calls.filter((_call, index) => replies[index].ok).map(([name]) => name);
  };

  expect(await namesThatRun()).toEqual(["extract:*", "scan:*", "scan:*", "scan:*"]);
  STATES.stopped?.enter(fake);
  expect(await namesThatRun()).toEqual([]);
});
