import type { Command } from "commander";
import { failure } from "../../protocol/envelope.ts";
import { PillionError } from "../../protocol/errors.ts";
import { print, printJson, report } from "../output.ts";

/** What an operator's command has to say: as JSON, and for a person. */
export interface Outcome {
  json: object;
  lines: string[];
  failed?: boolean;
}

/** Gives a command its work, `--json`, and the same failures as a tool. */
export function setAction<Options>(
  command: Command,
  work: (options: Options, ...args: string[]) => Promise<Outcome>,
): void {
  command.option("--json", "print JSON").action(async () => {
    const json = command.getOptionValue("json") === true;
    try {
      const outcome = await work(command.opts() as Options, ...command.args);
      if (json) printJson(outcome.json);
      else print(outcome.lines);
      if (outcome.failed) process.exitCode = 1;
    } catch (thrown) {
      report(failure(PillionError.from(thrown)), json);
    }
  });
}
