import type { Command } from "commander";
import { addConfig } from "./config.ts";
import { addDaemon } from "./daemon.ts";
import { addDoctor } from "./doctor.ts";
import { addReport } from "./report.ts";
import { addRuntime } from "./runtime.ts";
import { addSecret } from "./secret.ts";
import { addSetup } from "./setup.ts";
import { addInstallSkill } from "./skill.ts";
import { addToken } from "./token.ts";

export function addOperatorCommands(program: Command): void {
  for (const add of [
    addSetup,
    addDoctor,
    addDaemon,
    addReport,
    addRuntime,
    addConfig,
    addSecret,
    addToken,
    addInstallSkill,
  ])
    add(program);
}
