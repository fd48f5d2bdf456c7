import { cpSync, existsSync, readFileSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Command } from "commander";
import { expandTilde } from "../../store/home.ts";
import { type Outcome, setAction } from "./command.ts";

const SHIPPED = join(import.meta.dirname, "..", "skill", "pillion");
/** The folder that agents of several makers share. */
const SHARED = ".agents";
const OF_ONE_AGENT = [".claude", ".codex", ".cursor", ".gemini", ".copilot"];

/** The shared skills folder, and that of each agent that is installed. */
function usualFolders(): string[] {
  const installed = OF_ONE_AGENT.filter((folder) => existsSync(join(homedir(), folder)));
  return [SHARED, ...installed].map((folder) => join(homedir(), folder, "skills"));
}

/** The installed copies of the guide that are not this version's. */
export function outdatedSkills(): string[] {
  const text = (folder: string): string => readFileSync(join(folder, "SKILL.md"), "utf8");
  const copies = usualFolders().map((folder) => join(folder, "pillion"));
  return copies.filter((copy) => existsSync(join(copy, "SKILL.md")) && text(copy) !== text(SHIPPED));
}

export function addInstallSkill(program: Command): void {
  const command = program
    .command("install-skill")
    .description("Put the agent guide where agents look for skills")
    .option("--dir <folder>", "install into this skills folder alone, such as a project's .claude/skills");
  setAction(command, async ({ dir }: { dir?: string }): Promise<Outcome> => {
    const installed = (dir ? [resolve(expandTilde(dir))] : usualFolders()).map((folder) => join(folder, "pillion"));
    for (const folder of installed) cpSync(SHIPPED, folder, { recursive: true });
    return { json: { installed }, lines: installed.map((folder) => `Installed ${join(folder, "SKILL.md")}`) };
  });
}
