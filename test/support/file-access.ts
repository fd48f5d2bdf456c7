import { Agent } from "./agent.ts";
import type { Rig } from "./rig.ts";
import { until } from "./until.ts";

/** Turns off "Allow access to file URLs", which an extension that a test loads has on and a user's may not. */
export async function denyFileUrls(rig: Rig): Promise<void> {
  const settings = await rig.browser.openTab("chrome://extensions/");
  // The change reloads the extension, which the browser allows only in developer mode.
  await settings.evaluate("chrome.developerPrivate.updateProfileConfiguration({ inDeveloperMode: true })");
  await settings.evaluate(
    `chrome.developerPrivate.updateExtensionConfiguration({ extensionId: "${rig.browser.extensionId}", fileAccess: false })`,
  );
  // The worker cannot be asked: the old one may be on its way out, and would never answer.
  await until(async () => {
    const info = await settings.evaluate(`chrome.developerPrivate.getExtensionInfo("${rig.browser.extensionId}")`);
    return info.state === "ENABLED" && !info.fileAccess.isActive;
  });
  await (await until(() => Agent.start(rig.mcp, rig.startFields))).stop();
}
