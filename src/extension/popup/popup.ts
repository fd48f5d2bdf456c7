import type { PopupState } from "../popup-messages.ts";
import { showAdoptionCards } from "./adoption-cards.ts";
import { showApprovalCards } from "./approval-cards.ts";
import { guardButtons } from "./cards.ts";
import { showFooter } from "./footer.ts";
import { offerPairing } from "./pairing-form.ts";
import { showRecordForm } from "./record-form.ts";
import { showSessionCards } from "./session-cards.ts";
import { showSiteModes } from "./site-modes.ts";
import { onState } from "./worker-port.ts";

/** The popup. Each of its parts is a file that draws with `cards.ts` and talks to the worker with `worker-port.ts`. */

const LINK_WORDS: Record<PopupState["link"], [status: string, whenEmpty: string]> = {
  connected: ["Connected", "No agent is working in this browser."],
  searching: [
    "Not connected",
    "Pillion connects by itself when an agent starts. If one is running, try “pillion doctor”.",
  ],
  refused: ["Not connected", "The program on Pillion's port could not prove that it is Pillion. Run “pillion doctor”."],
  mismatched: ["Needs an update", "This extension and Pillion are of different versions. Run “pillion doctor”."],
};

function showLink({ link, name, sessions }: PopupState): void {
  const [status, whenEmpty] = LINK_WORDS[link];
  document.getElementById("link")?.replaceChildren(`${status} · ${name}`);
  document.getElementById("empty")?.replaceChildren(sessions.length > 0 ? "" : whenEmpty);
}

guardButtons();
onState(showLink);
onState(({ link }) => offerPairing(link));
showApprovalCards();
showAdoptionCards();
showSessionCards();
showSiteModes();
showRecordForm();
void showFooter();
