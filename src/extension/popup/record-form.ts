import { onState, send } from "./worker-port.ts";

export function showRecordForm(): void {
  const form = document.getElementById("record");
  if (!form) return;
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    send({ type: "record", name: form.querySelector("input")?.value ?? "" });
  });
  onState(({ link, sessions, recorded }) => {
    const isConnected = link === "connected";
    form.hidden = sessions.some(({ status }) => status.state === "recording");
    form.querySelector("button")?.toggleAttribute("disabled", !isConnected);
    form
      .querySelector("#recorded")
      ?.replaceChildren(isConnected ? recorded : "To record a flow, first run “pillion daemon start”.");
  });
}
