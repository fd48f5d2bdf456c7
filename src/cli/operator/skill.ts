import { existsSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Command } from "commander";
import { copyFolder } from "../../store/disk.ts";
import { expandTilde } from "../../store/home.ts";
import { type Outcome, setAction } from "./command.ts";

const SHIPPED = join(import.meta.dirname, "..", "skill", "pillion");
/** The folder that agents of several makers share. */
const SHARED = ".agents";
const OF_ONE_AGENT = [".claude", ".cursor", ".copilot"];
/** These agents read the shared folder too, and would list a copy in their own, as 0.1.0 made, a second time. */
const READ_SHARED = [".codex", ".gemini"];

/** The shared skills folder, and that of each agent that is installed. */
function usualFolders(): string[] {
  const installed = OF_ONE_AGENT.filter((folder) => existsSync(join(homedir(), folder)));
  return [SHARED, ...installed].map((folder) => join(homedir(), folder, "skills"));
}

function copiesIn(agents: string[]): string[] {
  const copies = agents.map((folder) => join(homedir(), folder, "skills", "pillion"));
  return copies.filter((copy) => existsSync(join(copy, "SKILL.md")));
}

/** One agent's skills folder may be a link to another's. */
function isSame(one: string, other: string): boolean {
  return realpathSync(one) === realpathSync(other);
}

/** The installed copies of the guide that are not this version's. */
export function outdatedSkills(): string[] {
  const text = (folder: string): string => readFileSync(join(folder, "SKILL.md"), "utf8");
  return copiesIn([SHARED, ...OF_ONE_AGENT, ...READ_SHARED]).filter((copy) => text(copy) !== text(SHIPPED));
}

export function addInstallSkill(program: Command): void {
  const command = program
    .command("install-skill")
    .description("Put the agent guide where agents look for skills")
    .option("--dir <folder>", "install into this skills folder alone, such as a project's .claude/skills");
  setAction(command, async ({ dir }: { dir?: string }): Promise<Outcome> => {
    const installed = (dir ? [resolve(expandTilde(dir))] : usualFolders()).map((folder) => join(folder, "pillion"));
    for (const folder of installed) copyFolder(SHIPPED, folder);
    const duplicates = dir ? [] : copiesIn(READ_SHARED).filter((copy) => !installed.some((each) => isSame(each, copy)));
    for (const copy of duplicates) rmSync(join(copy, "SKILL.md"));
    return { json: { installed }, lines: installed.map((folder) => `Installed ${join(folder, "SKILL.md")}`) };
  });
}
