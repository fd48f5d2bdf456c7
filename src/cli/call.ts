import catalog from "built:catalog";
import { type Command, Option } from "commander";
import { Connection } from "../client/connection.ts";
import { failure } from "../protocol/envelope.ts";
import { invalid, messageOf, PillionError } from "../protocol/errors.ts";
import { Home } from "../store/home.ts";
import { report, showProgress } from "./output.ts";

/** Arguments that cannot be read are reported like any other failure, so they come as a function. */
export async function callTool(tool: string, readArgs: () => unknown, json: boolean): Promise<void> {
  // All shells count as one client, so that a lone session need not be named each time.
  const connection = new Connection(new Home(), "cli", json ? undefined : "shell");
  try {
    report(await connection.call(tool, await readArgs(), { onProgress: showProgress }), json);
  } catch (thrown) {
    report(failure(PillionError.from(thrown)), json);
  }
  await connection.close();
}

export function parseJson(field: string, text: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    // The parser's message quotes the text, which may hold a password.
    const where = /position \d+/.exec(messageOf(error))?.[0];
    throw invalid(field, `${field}: it is not valid JSON${where ? ` at ${where}` : ""}.`).with({
      recovery: `Put double quotes around names and strings, and single quotes around the whole: '{"action":"list"}'.`,
    });
  }
}

async function standardInput(): Promise<string> {
  return (await import("node:stream/consumers")).text(process.stdin);
}

export function addCall(program: Command): void {
  program
    .command("call")
    .description("Call any tool and print its envelope")
    .argument("<tool>", catalog.map(({ name }) => name).join(", "))
    .argument("[json]", "its arguments; - reads them from standard input", "{}")
    .addOption(new Option("--json").hideHelp())
    .action((tool: string, text: string) =>
      callTool(tool, async () => parseJson("arguments", text === "-" ? await standardInput() : text), true),
    );
}
