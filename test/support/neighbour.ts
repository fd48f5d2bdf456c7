import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Teardown } from "./teardown.ts";

/**
 * Shows its menu as password managers do, in a frame inside a closed shadow root. A page says when, with
 * `<meta name="menu" content="focus">` (while a field has the focus) or `content="always"`, or by firing `offer`.
 */
const CONTENT_SCRIPT = `
  function openMenu() {
    if (document.getElementById("menu")) return;
    const host = Object.assign(document.createElement("div"), { id: "menu" });
    const frame = Object.assign(document.createElement("iframe"), { src: chrome.runtime.getURL("menu.html") });
    frame.style = "position: fixed; top: 0; right: 0; width: 120px; height: 50px";
    host.attachShadow({ mode: "closed" }).append(frame);
    document.body.append(host);
  }
  const when = document.querySelector("meta[name=menu]")?.content;
  addEventListener("offer", openMenu);
  if (when === "always") openMenu();
  if (when === "focus") {
    addEventListener("focusin", ({ target }) => target.matches("input") && openMenu());
    addEventListener("focusout", () => document.getElementById("menu")?.remove());
  }`;

export function menuShown(when: "focus" | "always"): string {
  return `<meta name="menu" content="${when}">`;
}

/** Writes a second extension, and returns its folder. */
export function neighbourExtension(teardown: Teardown): string {
  const folder = join(teardown.tempFolder("neighbour"), "extension");
  const everywhere = { matches: ["http://127.0.0.1/*", "http://*.localhost/*"] };
  const files = {
    "manifest.json": JSON.stringify({
      manifest_version: 3,
      name: "Neighbour",
      version: "1",
      content_scripts: [{ ...everywhere, js: ["content.js"], all_frames: true, run_at: "document_end" }],
      web_accessible_resources: [{ ...everywhere, resources: ["menu.html"] }],
    }),
    "content.js": CONTENT_SCRIPT,
    "menu.html": "<button>Fill password</button>",
  };
  mkdirSync(folder);
  for (const [name, text] of Object.entries(files)) writeFileSync(join(folder, name), text);
  return folder;
}
