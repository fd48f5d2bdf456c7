import { lstatSync, mkdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { scratchFolder } from "../../../test/store/scratch-home.ts";
import { parseJsonc } from "../../store/jsonc.ts";
import { addArguments, knownClients, register } from "./mcp-clients.ts";
import { commandLine, lastingNodePath } from "./server-entry.ts";

const ENTRY = { command: "C:\\Program Files\\nodejs\\node.exe", args: ["C:\\Users\\O'Neil $x\\cli.cjs", "mcp"] };

async function registerIn(content: string | Buffer) {
  const file = join(scratchFolder(), "mcp.json");
  writeFileSync(file, content);
  const finding = await register({ id: "c", name: "Client", file, key: "mcpServers" }, ENTRY);
  return { finding, after: readFileSync(file) };
}

function containsInOrder(whole: string, part: string): boolean {
  return [...whole].reduce((found, letter) => found + Number(letter === [...part][found]), 0) === [...part].length;
}

test.each([
  "",
  "{}",
  '{"theme":"dünkel","mcpServers":{"other":{"command":"x"}}}',
  '\ufeff{\r\n\t// Mine\r\n\t"mcpServers": {\r\n\t\t"other": {}, // keep\r\n\t},\r\n\t"big": 12345678901234567890\r\n}',
  '{\n  "mcpServers": {} /* none yet */\n}\n',
  '{\n  "projects": { "mcpServers": { "pillion": {} } } // not the top\n}\n',
])("registering only adds text to a client's settings (%#)", async (before) => {
  const { finding, after } = await registerIn(before);

  expect(finding.ok).toBe(true);
  expect(containsInOrder(String(after), before)).toBe(true);
  expect(parseJsonc(String(after).replace("\ufeff", ""))).toMatchObject({ mcpServers: { pillion: ENTRY } });
});

test.each([
  ['{"mcpServers":{"pillion":{"command":"mine"}}}', true],
  ['{"mcpServers": {', false],
  ['{"mcpServers": []}', false],
  ["[]", false],
  [Buffer.from("\ufeff{}", "utf16le"), false],
  [Buffer.from('{"name":"José"}', "latin1"), false],
])("settings that have Pillion, or cannot be read, are left alone (%#)", async (before, ok) => {
  const { finding, after } = await registerIn(before);

  expect([finding.ok, after]).toEqual([ok, Buffer.from(before)]);
});

test.skipIf(process.platform === "win32")("settings keep their mode, and a link stays a link", async () => {
  const [real, file] = [join(scratchFolder(), "real.json"), join(scratchFolder(), "mcp.json")];
  writeFileSync(real, "{}", { mode: 0o640 });
  symlinkSync(real, file);

  await register({ id: "c", name: "Client", file, key: "servers" }, ENTRY);

  expect([lstatSync(file).isSymbolicLink(), statSync(real).mode & 0o777]).toEqual([true, 0o640]);
  expect(JSON.parse(readFileSync(real, "utf8"))).toEqual({ servers: { pillion: ENTRY } });
});

test.each([
  ["win32", "C:\\Users\\Ada", "C:\\Users\\Ada\\AppData\\Roaming\\Code\\User\\mcp.json"],
  ["darwin", "/Users/ada", "/Users/ada/Library/Application Support/Code/User/mcp.json"],
] as const)("on %s, settings are where that system keeps them", (platform, home, file) => {
  expect(knownClients({ platform, home, env: {} })).toContainEqual(expect.objectContaining({ id: "vscode", file }));
});

test("the line for Claude Code holds in every folder, and survives PowerShell", () => {
  const [claude] = knownClients({ platform: "win32", home: "C:\\", env: {} }).filter((each) => "program" in each);

  expect(commandLine(addArguments(claude!, "pillion", ENTRY), "win32")).toBe(
    "mcp add --scope user pillion '--' 'C:\\Program Files\\nodejs\\node.exe' 'C:\\Users\\O''Neil $x\\cli.cjs' mcp",
  );
});

test.skipIf(process.platform === "win32")("Homebrew's Node is named by a path that an upgrade keeps", () => {
  const brew = scratchFolder();
  for (const folder of ["Cellar/node/22.1.0/bin", "bin"]) mkdirSync(join(brew, folder), { recursive: true });
  const versioned = join(brew, "Cellar/node/22.1.0/bin/node");
  writeFileSync(versioned, "", { mode: 0o755 });
  symlinkSync(versioned, join(brew, "bin/node"));

  expect(lastingNodePath(versioned, join(brew, "bin"))).toBe(join(brew, "bin/node"));
  expect(lastingNodePath(versioned, brew)).toBe(join(brew, "opt/node/bin/node"));
});
