import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { execute, inRepo, useRig } from "../support/index.ts";

const PAGES = [
  "README.md",
  "skill/pillion/SKILL.md",
  ...readdirSync(inRepo("docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const textOf = (page: string) => readFileSync(inRepo(page), "utf8");

/** The fenced examples whose opening line matches, such as `sh run` or `json browser_session`. */
function examples(opening: RegExp) {
  return PAGES.flatMap((page) =>
    [...textOf(page).matchAll(/^```(\w+) (\w+)\n(.*?)^```$/gms)]
      .map(([, language = "", tag = "", code = ""]) => ({ page, language, tag, code }))
      .filter(({ language, tag }) => opening.test(`${language} ${tag}`)),
  );
}

test("the reference is that of this build; `npx vitest run test/platform/docs -u` rewrites it", async () => {
  await expect(textOf(".cache/build/reference.md")).toMatchFileSnapshot(inRepo("docs/reference.md"));
});

test.each(PAGES)("the links of %s lead somewhere", (page) => {
  const links = [
    ...textOf(page)
      .replace(/```.*?```|`[^`]*`/gs, "")
      .matchAll(/\]\((?!https?:|#)([^)#]+)/g),
  ].map(([, path = ""]) => path);

  expect(links.filter((path) => !existsSync(inRepo(dirname(page), path)))).toEqual([]);
});

describe.skipIf(process.platform === "win32")("the examples", () => {
  const rig = useRig("cdp");

  test.each(examples(/ run$/))("$language in $page runs", async ({ language, code }) => {
    const { cwd, bin, env } = rig.pillion;
    const project = join(cwd, "node_modules");
    if (!existsSync(project)) {
      mkdirSync(join(project, ".bin"), { recursive: true });
      symlinkSync(inRepo(), join(project, "pillion"));
      symlinkSync(bin, join(project, ".bin/pillion"));
    }
    const site = rig.site.page(`<h1>Example</h1><a href="/hit/more">More</a>`);
    const file = join(cwd, language === "js" ? "example.mjs" : "example.sh");
    writeFileSync(file, code.replaceAll("https://example.com", site));
    const options = { cwd, env: { ...env, DISPLAY: "", PATH: join(project, ".bin") + delimiter + env.PATH } };

    const { stdout } = await (language === "js"
      ? execute(process.execPath, [file], options)
      : execute("sh", ["-e", file], options));
    expect(stdout).toMatch(/Example|Received more|bank\.example/);
  });

  test.each(examples(/^json /))("the $tag call in $page is well-formed", async ({ tag, code }) => {
    // With no such session, a call that passes its schema gets no further than looking for it.
    const args = {
      ...JSON.parse(code),
      session: "none",
      ...(/"start"/.test(code) && tag === "browser_session" && { tab_id: "none" }),
    };

    const { json } = await rig.cli("call", tag, JSON.stringify(args));
    expect(["session", "tab_id"], JSON.stringify(json)).toContain(json.error.details.reason);
  });

  test("every other shell example of a tool is well-formed", async () => {
    const blocks = PAGES.flatMap((page) =>
      [...textOf(page).matchAll(/^```(?:sh|console)\n(.*?)^```$/gms)].map(([, code = ""]) => code),
    );
    const commands = blocks.flatMap((code) => code.match(/(?<=^(?:\$ )?pillion )(?!open|setup|secret).*/gm) ?? []);
    const env = { ...rig.pillion.env, PILLION_SESSION: "none", context: "none" };

    expect(commands.length).toBeGreaterThan(10);
    for (const command of commands) {
      const shell = execute("sh", ["-c", `"$0" "$1" ${command}`, process.execPath, rig.pillion.bin], {
        env,
        cwd: rig.pillion.cwd,
      });
      await expect(shell, command).rejects.toThrow("no such session");
    }
  }, 60_000);

  test("the agent guide is a valid skill, and is installed where agents look", async () => {
    const home = join(rig.pillion.cwd, "person");
    mkdirSync(join(home, ".claude"), { recursive: true });

    await execute(process.execPath, [rig.pillion.bin, "install-skill"], { env: { ...rig.pillion.env, HOME: home } });
    expect(readdirSync(home).sort()).toEqual([".agents", ".claude"]);
    for (const agent of readdirSync(home)) {
      expect(readFileSync(join(home, agent, "skills/pillion/SKILL.md"), "utf8")).toMatch(
        /^---\nname: pillion\ndescription: [^:\n]{1,1024}\n(\w+: .*\n)*---\n/,
      );
    }
  });
});
