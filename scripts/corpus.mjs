import { ensureBrowser } from "./setup/browser.mjs";
import { main } from "./setup/commands.mjs";
import { ensureDependencies } from "./setup/dependencies.mjs";
import { runTypeScript } from "./setup/typescript.mjs";

await main(async () => {
  ensureDependencies();
  await ensureBrowser();
  return runTypeScript("bench/corpus");
});
