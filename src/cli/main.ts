import { Command, type CommanderError } from "commander";
import { failure } from "../protocol/envelope.ts";
import { ERROR_CODES, invalid } from "../protocol/errors.ts";
import { identity } from "../protocol/version.ts";
import { addCall } from "./call.ts";
import { addFlow } from "./flow.ts";
import { addMcp } from "./mcp.ts";
import { printJson } from "./output.ts";
import { addVerbs } from "./verbs.ts";

const EPILOGUE = `
For example:
  pillion open example.com      prints a context_id, and refs such as @e1
  pillion click @e1 --context-id <id>
  pillion stop

\`pillion <command> --help\` lists a command's arguments; --json prints JSON.
Exit codes: 1 failed, 2 usage, 3 no browser, 4 refused, 5 timeout.`;

const words = process.argv.slice(2);

/** A program that asked for JSON gets it for a mistake in the command line too. */
function exit({ exitCode, code, message }: CommanderError): never {
  if (exitCode === 0) process.exit(0);
  if (code !== "commander.help" && (words[0] === "call" || words.includes("--json"))) {
    const recovery = "Run the command with --help to see what it takes.";
    printJson(failure(invalid("usage", message.replace(/^error: /, "")).with({ recovery })));
  }
  process.exit(ERROR_CODES.INVALID_ARGUMENT.exit);
}

async function main(): Promise<void> {
  const [first, second] = words;
  const program = new Command("pillion")
    .description("An AI agent works in a real browser, and the person can take over at any moment.")
    .version(identity([]).version, "-V, --version", "show the version")
    .helpOption("-h, --help", "show this help")
    .configureHelp({ subcommandTerm: (command) => command.name() })
    .addHelpText("after", EPILOGUE)
    .showHelpAfterError("(add --help to see what there is)")
    .exitOverride(exit);
  program.commandsGroup("For programs:");
  addMcp(program);
  addCall(program);
  addVerbs(program, first === "help" ? second : first);
  addFlow(program, (first === "help" ? second : first) === "flow");
  // The operator's commands bring the daemon's libraries with them, which a call must not wait for.
  if (!program.commands.some((command) => command.name() === first)) {
    program.commandsGroup("For the operator:");
    (await import("./operator/index.ts")).addOperatorCommands(program);
    program.helpCommand("help [command]", "Show a command's help");
  }
  await program.parseAsync();
}

// A reader such as `head` may leave before the output ends.
process.stdout.on("error", () => process.exit());
void main();
