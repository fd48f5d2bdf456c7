import { readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, describe, expect, test } from "vitest";
import { type Agent, inRepo, succeeded, until, useRig } from "../support/index.ts";
import type { Fields } from "../support/json.ts";
import { csvOf, Directory, layout, member, PARTS, put } from "./directory.ts";

const rig = useRig("extension");
let directory: Directory;
let agent: Agent;
let flows = 0;

beforeEach(async () => {
  directory = new Directory(rig.site);
  agent = await rig.open("about:blank");
});

const flow = (action: string, fields?: Fields) => agent.call("browser_flow", { action, ...fields });
const newFlow = (changes?: Fields) => put(rig, "flow.json", { ...directory.flow(`flow-${++flows}`), ...changes });
const rowsOf = (...names: string[]) => put(rig, "rows.csv", csvOf(names.map((name) => member(name))));
const report = (name: string) => JSON.parse(readFileSync(join(rig.pillion.cwd, name), "utf8"));

test("the kept sample runs each row once, also from an edited file, until `again`", async () => {
  const sample = readFileSync(inRepo("test/flows/sample-v1/add-member.json"), "utf8");
  const file = put(rig, "sample.json", sample.replace("https://club.example", rig.site.origin));
  const run = async (rows: string, more?: Fields) =>
    succeeded(await flow("run", { flow: file, rows, output: "out.json", ...more })).data;

  expect(await run(rowsOf("Ada", "Bob"))).toMatchObject({ state: "completed", rows: 2, done: 2 });
  expect(await run(rowsOf("Cy", "Bob", "Ada"))).toMatchObject({ done: 3, done_earlier: 2 });
  expect(directory.members).toEqual(["Ada", "Bob", "Cy"].map((name) => member(name)));
  expect(report("out.json")[1]).toMatchObject({ row: "3", state: "done", name: "Bob", read: "Added Bob as no. 2" });

  const { job_id } = await run(rowsOf("Ada"), { again: true });
  expect(directory.names).toEqual(["Ada", "Bob", "Cy", "Ada"]);
  expect((await agent.call("browser_job_ops", { action: "result", job_id })).data).toMatchObject({
    state: "completed",
    done: 1,
  });
});

test("a renamed button stops the run with the view and the remaining steps, and a mended flow goes on", async () => {
  const { steps } = directory.flow();
  succeeded(
    await flow("save", {
      name: "mend",
      steps: steps.map((step) => ({ ...step, timeout_ms: step.action === "click" ? 200 : undefined })),
    }),
  );
  directory.onSaved = () => (directory.form = () => layout({ ...PARTS, submit: "<button>Enrol</button>" }));
  const rows = rowsOf("Ada", "Bob", "Cy");

  const { error, data } = await flow("run", { flow: "mend", rows });

  expect(error).toMatchObject({ code: "TARGET_MISSING", details: { row: 3, step: 4, effect_state: "committed" } });
  expect(data).toMatchObject({
    done: 1,
    failed: 1,
    pending: 1,
    remaining: [{ action: "click" }, { text: "Added Bob" }],
  });
  expect(data.sync.view).toMatch(/button Enrol/);
  steps[4]!.target = 'button "Enrol"';
  succeeded(await flow("save", { name: "mend", steps, overwrite: true }));
  succeeded(await flow("run", { flow: "mend", rows }));
  expect(directory.names).toEqual(["Ada", "Bob", "Cy"]);
});

test("a row that the agent finishes by hand is not sent again", async () => {
  const { steps } = directory.flow();
  Object.assign(steps[4]!, { target: 'button "Enrol"', timeout_ms: 100 });
  const fields = { flow: newFlow({ steps }), params: member("Ada") };
  const [click, ...rest] = (await flow("run", fields)).data.remaining;

  succeeded(await agent.act({ steps: [{ ...click, target: 'button "Add member"', timeout_ms: 5_000 }, ...rest] }));

  expect(succeeded(await flow("run", fields)).data).toMatchObject({ done: 1, done_earlier: 1 });
  expect(directory.names).toEqual(["Ada"]);
});

test("a single run is repeated if its flow only reads, and skipped if it saves", async () => {
  let balance = 0;
  const url = rig.site.route("/balance", () => `<h1>Balance ${++balance}</h1><button>Close</button>`);
  const steps = [{ action: "goto", url }, { action: "read" }];
  const reading = { flow: put(rig, "balance.json", { schema: "pillion.flow.v1", name: "balance", params: [], steps }) };
  const saving = { flow: newFlow(), params: member("Ada") };

  for (const fields of [reading, saving, reading, saving]) succeeded(await flow("run", fields));

  expect(balance).toBe(2);
  expect(directory.names).toEqual(["Ada"]);
});

test("a row that the server refuses is unknown, and no later run sends it", async () => {
  directory.refuse = ({ name }) => (name === "Bob" ? { status: 500, html: "<p>Added Bob" } : undefined);
  const fields = { flow: newFlow(), rows: rowsOf("Bob", "Cy") };

  expect((await flow("run", fields)).error.details).toMatchObject({ reason: "not_accepted", effect_state: "unknown" });
  directory.refuse = () => undefined;
  expect((await flow("run", fields)).data).toMatchObject({ done: 1, unknown: 1, problems: [{ row: 2 }] });
  expect(directory.names).toEqual(["Cy"]);
});

test("an agent's session is saved without its wrong turns, and replays with other values", async () => {
  directory.refuse = ({ email }) =>
    String(email).includes("@") ? undefined : { html: layout({ ...PARTS, banner: "<p role=alert>Bad email</p>" }) };
  succeeded(await agent.goto(rig.site.origin));
  succeeded(await agent.click(agent.ref("link", "Help")));
  succeeded(await agent.fill(agent.ref("textbox", "Question"), "where?"));
  succeeded(await agent.click(agent.ref("link", "Home")));
  succeeded(await agent.click(agent.ref("link", "New member")));
  expect((await agent.click("#nothing")).ok).toBe(false);
  for (const email of ["ada", "ada@example.test"]) {
    succeeded(await agent.fill(agent.ref("textbox", "Name"), "Adda"));
    succeeded(await agent.fill(agent.ref("textbox", "Name"), "Ada"));
    succeeded(await agent.fill("#email", email));
    succeeded(await agent.act({ action: "select", target: agent.ref("combobox", "Role"), value: "Editor" }));
    succeeded(await agent.click(agent.ref("button", "Add member")));
  }
  succeeded(await agent.goto(rig.site.origin));

  const { steps, params } = succeeded(await flow("save", { name: "saved" })).data;

  expect(params).toEqual(["name", "email", "role"]);
  expect(steps).toEqual([
    ...directory.flow().steps.slice(0, 5),
    { action: "wait", type: "text", text: "Added {{name}} as no." },
  ]);
  const tricky = { name: 'B "o" {{role}} <b>', email: "b&c@example.test", role: "Admin" };
  succeeded(await flow("run", { flow: "saved", params: tricky }));
  expect(directory.members).toEqual([member("Ada"), tricky]);
});

test("mistakes are named before anything runs", async () => {
  const { steps } = directory.flow();
  const refusal = async (fields: Fields) => (await flow("run", { params: member("Ada"), ...fields })).error.message;
  const withStep = (step: Fields) => ({ flow: newFlow({ steps: [...steps, step] }) });

  expect(await refusal(withStep({ action: "clik" }))).toMatch(/flow\.json: steps\[6\].*did you mean click/);
  expect(await refusal(withStep({ action: "click", target: "@e1" }))).toMatch(/is a ref/);
  expect(await refusal(withStep({ action: "fill", target: "#a", value: "{{nmae}}" }))).toMatch(/nmae.*name/);
  expect(await refusal(withStep({ action: "fill", target: "#a", secret: "none" }))).toMatch(/No secret/);
  expect(await refusal(withStep({ action: "upload", target: "#a", files: ["{{name}}.pdf"] }))).toMatch(
    /no file .*Ada\.pdf/,
  );
  expect(await refusal({ flow: put(rig, "bad.json", '{"schema":') })).toMatch(/bad\.json cannot be used/);
  expect(
    await refusal({ flow: newFlow(), params: undefined, rows: put(rig, "rows.csv", "name,role\nAda,Admin") }),
  ).toMatch(/no column email/);
  expect(await refusal({ flow: newFlow({ key: ["role"] }), params: undefined, rows: rowsOf("Ada", "Bob") })).toMatch(
    /Rows 2 and 3/,
  );
  expect(await refusal({ flow: newFlow(), output: put(rig, "mine.csv", "kept") })).toMatch(/exists already/);
  expect(rig.site.received).toEqual([]);
});

describe.runIf(process.env.PILLION_EVERY_LINK)("at length", () => {
  test("the shell runs rows in a session of its own, and exits 0 only if all are done", async () => {
    const file = newFlow({ timeout_ms: 500 });
    const rows = put(rig, "rows.csv", csvOf([member("Ada"), member("Bob", "Nobody"), member("Cy")]));

    const partly = await rig.cli("flow", "run", file, "--rows", rows, "--keep-going", "--output", "cli.json");
    const once = await rig.cli(
      "flow",
      "run",
      file,
      "--param",
      "name=Di=x",
      "--param",
      "email=",
      "--param",
      "role=Admin",
    );

    expect([partly.code, once.code], partly.stderr + once.stderr).toEqual([1, 0]);
    expect(partly.stderr).toMatch(/of 3 rows/);
    expect(report("cli.json").map(({ state }: Fields) => state)).toEqual(["done", "failed", "done"]);
    expect(directory.names).toEqual(["Ada", "Cy", "Di=x"]);
    expect((await rig.cli("sessions", "--json")).json.data.sessions).toHaveLength(1);
  });

  test("a run outlives its call, and cancelling lets the row that is being saved finish", async () => {
    const { promise: saved, resolve: letThrough } = withResolvers();
    directory.onSaved = () => saved;
    const fields = { flow: newFlow(), rows: rowsOf("Ada", "Bob") };
    const { job_id, state } = succeeded(await flow("run", { ...fields, timeout_ms: 300 })).data;
    await until(() => directory.members.length === 1);

    expect([state, (await flow("run", fields)).error.details.job_id]).toEqual(["running", job_id]);
    const cancelled = agent.call("browser_job_ops", { action: "cancel", job_id });
    await flow("list");
    letThrough();
    expect((await cancelled).data.state).toBe("cancelled");
    expect((await flow("wait", { job_id })).data).toMatchObject({ done: 1, pending: 1 });
  });

  test("signing in again after a stop leaves the row free to run", async () => {
    const fields = { flow: newFlow({ timeout_ms: 1_000 }), params: member("Ada") };
    directory.form = () =>
      `<form method="post" action="/hit/in"><label>User <input></label><button>Sign in</button></form>`;
    expect((await flow("run", fields)).data).toMatchObject({ failed: 1 });
    succeeded(await agent.fill(agent.ref("textbox", "User"), "root"));
    succeeded(await agent.click(agent.ref("button", "Sign in")));

    directory.form = () => layout(PARTS);
    succeeded(await flow("run", fields));
    expect(directory.names).toEqual(["Ada"]);
  });

  test("a flow without a wait is not done where the page marks a field as invalid", async () => {
    const { error } = await flow("run", {
      flow: newFlow({ steps: directory.flow().steps.slice(0, 5) }),
      params: member(""),
    });

    expect(error.details).toMatchObject({ reason: "not_accepted", field: "Name" });
  });

  test("a wait that holds on a page that turns the row down does not make it done", async () => {
    const steps = [...directory.flow().steps.slice(0, 5), { action: "wait", type: "text", text: "{{name}}" }];
    directory.refuse = () => ({ html: `<p>Ann is taken</p><input aria-label="Name" value="Ann" aria-invalid="true">` });

    expect((await flow("run", { flow: newFlow({ steps }), params: member("Ann") })).data).toMatchObject({ unknown: 1 });
  });

  test("a row that the agent leaves by Cancel is not done, although the next page has the awaited words", async () => {
    const steps = [...directory.flow().steps.slice(0, 5), { action: "wait", type: "text", text: "Club" }];
    const fields = { flow: newFlow({ steps, timeout_ms: 500 }), params: member("Ada") };
    directory.form = () => layout({ ...PARTS, submit: `<a href="/">Cancel</a>` });
    await flow("run", fields);
    succeeded(await agent.click('link "Cancel"'));

    expect((await flow("run", fields)).data).toMatchObject({ done: 0, unknown: 1 });
  });

  test("a click that only leads to the form leaves a failed row free to run again", async () => {
    const steps = [
      { action: "goto", url: rig.site.origin },
      { action: "click", target: 'link "New member"' },
      ...directory.flow().steps.slice(1),
    ];
    const fields = { flow: newFlow({ steps, timeout_ms: 500 }), params: member("Ada") };
    directory.form = () =>
      `${layout({ ...PARTS, submit: "" })}<script>onbeforeunload = (event) => event.preventDefault()</script>`;
    expect((await flow("run", fields)).data).toMatchObject({ failed: 1 });

    directory.form = () => layout(PARTS);
    succeeded(await flow("run", fields));
    expect(directory.names).toEqual(["Ada"]);
  });
});

function withResolvers() {
  let resolve = (): void => undefined;
  const promise = new Promise<void>((done) => (resolve = done));
  return { promise, resolve };
}
