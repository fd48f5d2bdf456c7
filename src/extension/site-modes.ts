import { ignore } from "../primitives/trace.ts";
import type { PersonModes } from "../protocol/approvals.ts";

/** The modes that the person has set. They are in the browser's profile, where no tool or command of Pillion's writes. */

export async function readModes(): Promise<PersonModes> {
  return (await chrome.storage.local.get<{ modes?: PersonModes }>("modes")).modes ?? {};
}

export async function writeModes(modes: PersonModes): Promise<void> {
  // This keeps the storage from the extension's scripts in pages. Older browsers cannot do that.
  await chrome.storage.local.setAccessLevel({ accessLevel: "TRUSTED_CONTEXTS" }).catch(ignore);
  await chrome.storage.local.set({ modes });
}
