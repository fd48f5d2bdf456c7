import { text } from "node:stream/consumers";
import password from "@inquirer/password";
import type { Command } from "commander";
import { parseUrl } from "../../primitives/urls.ts";
import { invalid, PillionError } from "../../protocol/errors.ts";
import { Home } from "../../store/home.ts";
import { readSecrets, writeSecrets } from "../../store/secrets.ts";
import { type Outcome, setAction } from "./command.ts";

export function addSecret(program: Command): void {
  const secret = program.command("secret").description("Store values that an agent can type but not see");
  const set = secret
    .command("set <name>")
    .description("Store a secret from a prompt or standard input")
    .requiredOption("--origin <url>", "the only site where it is typed, such as https://example.com");
  setAction(set, store);
  setAction(secret.command("list").description("List the names and origins"), async () => {
    const secrets = readSecrets(new Home()).map(({ name, origin }) => ({ name, origin }));
    return {
      json: { secrets },
      lines: secrets.length > 0 ? secrets.map(({ name, origin }) => `${name}  ${origin}`) : ["No secrets are stored."],
    };
  });
  setAction(secret.command("remove <name>").description("Delete a secret"), async (_options, name) => {
    const home = new Home();
    const secrets = readSecrets(home);
    if (!secrets.some((each) => each.name === name))
      throw new PillionError("NOT_FOUND", `No secret is named ${name}.`, {
        reason: "secret",
        recovery: "Run `pillion secret list` for the names.",
      });
    await writeSecrets(
      home,
      secrets.filter((each) => each.name !== name),
    );
    return { json: { removed: name }, lines: [`Removed ${name}.`] };
  });
}

function originOf(address: string): string {
  const refusal = invalid("origin", "--origin takes a web address, such as https://example.com.");
  let origin: string;
  try {
    origin = new URL(parseUrl(address)).origin;
  } catch {
    throw refusal;
  }
  if (!origin.startsWith("http")) throw refusal;
  return origin;
}

function askFor(name: string): Promise<string> {
  return password({ message: `Value for ${name}:` }, { output: process.stderr }).catch(() => {
    throw new PillionError("CANCELLED", "Nothing was stored.");
  });
}

/** The value is never an argument, which the shell's history and other users' `ps` would show. */
async function store(options: { origin: string }, name: string): Promise<Outcome> {
  const origin = originOf(options.origin);
  const value = process.stdin.isTTY ? await askFor(name) : (await text(process.stdin)).replace(/\r?\n$/, "");
  if (!value) throw invalid("value", "The secret is empty.");
  const home = new Home();
  await writeSecrets(home, [...readSecrets(home).filter((each) => each.name !== name), { name, origin, value }]);
  return { json: { name, origin }, lines: [`Stored ${name} for ${origin}.`] };
}
