import { mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { Pillion, Teardown } from "../support/index.ts";

const teardown = new Teardown();
const person = teardown.tempFolder("person");
const pillion = teardown.own(new Pillion({ env: { HOME: person, USERPROFILE: person } }));
afterAll(() => teardown.close());

test("the agent guide is a valid skill, is installed where agents look, and doctor sees it drift", async () => {
  mkdirSync(join(person, ".claude"));

  await pillion.cli("install-skill");
  expect(readdirSync(person).sort()).toEqual([".agents", ".claude"]);
  for (const agent of readdirSync(person)) {
    expect(readFileSync(join(person, agent, "skills/pillion/SKILL.md"), "utf8")).toMatch(
      /^---\nname: pillion\ndescription: [^:\n]{1,1024}\n(\w+: .*\n)*---\n/,
    );
  }
  writeFileSync(join(person, ".claude/skills/pillion/SKILL.md"), "older");
  expect((await pillion.cli("doctor")).stdout).toMatch(/FAIL skill .*\.claude.*\n +Fix: .*install-skill/);
});

test("an agent that also reads the shared folder does not get the guide twice", async () => {
  mkdirSync(join(person, ".codex/skills/pillion"), { recursive: true });
  writeFileSync(join(person, ".codex/skills/pillion/SKILL.md"), "from 0.1.0");

  await pillion.cli("install-skill");
  expect(readdirSync(join(person, ".codex/skills/pillion"))).toEqual([]);
  expect(readdirSync(join(person, ".agents/skills/pillion"))).toContain("SKILL.md");
});

test("config never loses or hides a site list", async () => {
  pillion.configure({ allow_sites: ["a.test"], deny_sites: "bank.test" });

  expect(await pillion.cli("config", "add", "deny_sites", "mail.test")).toMatchObject({ code: 2 });
  expect(readFileSync(join(pillion.home, "config.json"), "utf8")).toContain("bank.test");
  pillion.configure({ deny_sites: [] });
  expect(await pillion.cli("config", "remove", "allow_sites", "b.test")).toMatchObject({ code: 1 });
  expect((await pillion.cli("config", "remove", "allow_sites", "a.test")).stdout).toContain("no site opens");
});

test("config keeps the operator's comments", async () => {
  const file = join(pillion.home, "config.json");
  writeFileSync(file, '{\n  // Never these\n  "deny_sites": [\n    "bank.test" // money\n  ]\n}\n');

  await pillion.cli("config", "add", "deny_sites", "mail.test");
  expect(readFileSync(file, "utf8")).toBe(
    '{\n  // Never these\n  "deny_sites": [\n    "bank.test", // money\n    "mail.test"\n  ]\n}\n',
  );
});

test("doctor says that a damaged sessions.json lost the holds and Stop, until the operator deletes it", async () => {
  const finding = async () =>
    (await pillion.cli("doctor", "--json")).json.checks.find(({ check }: { check: string }) => check === "sessions");
  await pillion.stopDaemon();
  writeFileSync(join(pillion.home, "sessions.json"), '{"schema":');

  const { ok, detail, fix } = await finding();
  expect([ok, detail]).toEqual([false, expect.stringMatching(/sessions\.json.*lost.*holds.*Stop/)]);
  rmSync(/delete (.*)\.$/.exec(fix)![1]!);
  expect(await finding()).toBeUndefined();
});

test("a mistake in the command line is an envelope for whoever asked for JSON", async () => {
  expect(await pillion.cli("secret", "set", "shop", "--json")).toMatchObject({
    code: 2,
    json: { error: { code: "INVALID_ARGUMENT", message: expect.stringContaining("--origin") } },
  });
});
