// Lets `npx vitest` work without the gate: it builds Pillion if need be and finds the browser.
export { ensureBrowser as setup } from "../../scripts/setup/browser.mjs";
