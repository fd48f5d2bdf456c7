import { ignore } from "../primitives/trace.ts";
import { managedLoaded, managedTabs } from "./managed-tabs.ts";

/** The browser updates an extension only once its worker sleeps, which this one never does. So it reloads itself. */

let storeHasUpdate = false;

/** The daemon and `pillion setup` replace an unpacked extension's files, and write the manifest last. */
async function filesAreNewer(): Promise<boolean> {
  const onDisk: chrome.runtime.Manifest | undefined = await fetch("manifest.json", { cache: "no-store" })
    .then((response) => response.json())
    .catch(ignore);
  return onDisk !== undefined && onDisk.version_name !== chrome.runtime.getManifest().version_name;
}

/** A reload gives the agents' tabs back to the person, so it waits until there are none. Returns whether it has begun. */
export async function reloadIfOutdated(): Promise<boolean> {
  await managedLoaded;
  if (!(storeHasUpdate || (await filesAreNewer())) || managedTabs().length > 0) return false;
  chrome.runtime.reload();
  return true;
}

export function watchForUpgrades(): void {
  chrome.runtime.onUpdateAvailable.addListener(() => {
    storeHasUpdate = true;
  });
  chrome.alarms.onAlarm.addListener(() => void reloadIfOutdated());
}
