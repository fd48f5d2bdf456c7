import { parsePairingCode } from "../../protocol/pairing-code.ts";
import { pairByCode, pairingFromFile, readPairing } from "../pairing.ts";
import type { LinkState } from "../popup-messages.ts";

const OUTCOMES = {
  malformed: "A code has eight letters and digits, such as 7GQ2-M9XD.",
  unreachable: "Pillion is not running. Run “pillion setup --store” for a new code.",
  refused: "That code is wrong or has expired. Check it, or run “pillion setup --store” for a new one.",
  paired: "Paired. Connecting…",
};

const section = document.querySelector("details");
const form = document.querySelector("form");
const field = document.querySelector<HTMLInputElement>("#code");
const outcome = document.getElementById("outcome");
const isFromStore = pairingFromFile().then((pairing) => pairing === undefined);

form?.addEventListener("submit", async (event) => {
  event.preventDefault();
  const code = parsePairingCode(field?.value ?? "");
  outcome?.replaceChildren("Pairing…");
  outcome?.replaceChildren(OUTCOMES[code ? await pairByCode(code) : "malformed"]);
});

/** An extension from a store offers to pair while it is not connected, and opens the form if it has never been paired. */
export async function offerPairing(link: LinkState): Promise<void> {
  if (!section || !(await isFromStore)) return;
  section.hidden = link === "connected";
  section.open ||= link === "refused" || (await readPairing()) === undefined;
  if (section.open) field?.focus();
}
