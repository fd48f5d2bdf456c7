import catalog from "built:catalog";
import { Argument, Command } from "commander";
import { identity } from "../contract/version.ts";
import type { ServerName } from "../contract/wire.ts";
import { addCall, addVerbs } from "./calls.ts";

const USAGE_EXIT = 2;

const EXAMPLE = `
Example:
  pillion open https://example.com      prints a context_id, and refs such as @e1
  pillion click @e1 --context-id <id>
  pillion stop

Exit codes: 1 failed, 2 usage, 3 no browser, 4 refused, 5 timeout.`;

function addMcp(program: Command): void {
  const command = program
    .command("mcp")
    .description("Serve the tools over MCP on standard input and output")
    .addArgument(new Argument("[server]").choices(["browser", "js-reverse"]).default("browser"))
    .option("--tools <a,b>", "list only these tools")
    .action(async (server: ServerName, { tools }: { tools?: string }) => {
      const all = catalog.filter(({ servers }) => servers.includes(server)).map(({ name }) => name);
      const chosen = tools?.split(",").map((name) => name.trim()) ?? all;
      const unknown = chosen.find((name) => !all.includes(name));
      if (unknown !== undefined)
        command.error(`error: this server has no tool "${unknown}". It has ${all.join(", ")}.`);
      (await import("../mcp/server.ts")).serve(server, chosen);
    });
}

async function main(): Promise<void> {
  const [first, second] = process.argv.slice(2);
  const program = new Command("pillion")
    .description("Lets an AI agent work in a real browser while the person can take over at any moment.")
    .version(identity([]).version)
    .addHelpText("after", EXAMPLE)
    .showHelpAfterError("(add --help to see what there is)")
    .exitOverride(({ exitCode }) => process.exit(exitCode === 0 ? 0 : USAGE_EXIT));
  program.commandsGroup("For agents:");
  addMcp(program);
  addCall(program);
  program.commandsGroup("The tools as shell verbs:");
  addVerbs(program, first === "help" ? second : first);
  // The operator's commands bring the daemon's libraries with them, which a call must not wait for.
  if (!program.commands.some((command) => command.name() === first)) {
    program.commandsGroup("For the operator:");
    (await import("./operator/index.ts")).addOperatorCommands(program);
  }
  await program.parseAsync();
}

// A reader such as `head` may leave before the output ends.
process.stdout.on("error", () => process.exit());
void main();
