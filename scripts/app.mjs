import { APPLICATIONS } from "./setup/applications.mjs";
import { main } from "./setup/commands.mjs";
import { ensureDependencies } from "./setup/dependencies.mjs";
import { ensureExtras } from "./setup/extras.mjs";
import { runTypeScript } from "./setup/typescript.mjs";

await main(async () => {
  const [, installation] = Object.entries(APPLICATIONS).find(([name]) => name === process.argv[2]) ?? [];
  if (!installation) throw new Error(`Usage: npm run app -- <${Object.keys(APPLICATIONS).join("|")}>`);
  ensureDependencies();
  return ensureExtras([installation]).length === 0 && runTypeScript("test/support/apps");
});
