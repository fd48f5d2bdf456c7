import { APPLICATIONS } from "./setup/applications.mjs";
import { ensureBrowser } from "./setup/browser.mjs";
import { main } from "./setup/commands.mjs";
import { ensureDependencies } from "./setup/dependencies.mjs";
import { desktop, ensureExtras, postgresManual } from "./setup/extras.mjs";
import { runTypeScript } from "./setup/typescript.mjs";

await main(async () => {
  ensureDependencies();
  ensureDependencies("bench/peers");
  await ensureBrowser();
  ensureExtras([desktop, postgresManual, APPLICATIONS.wordpress, APPLICATIONS.gitea, APPLICATIONS.phpmyadmin]);
  return runTypeScript("bench");
});
