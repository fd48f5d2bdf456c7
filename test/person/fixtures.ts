import { type Agent, type Rig, succeeded, until } from "../support/index.ts";
import type { Json } from "../support/json.ts";
import type { Target } from "../support/target.ts";

export const NOTE = { role: "textbox", name: "Note for the agent (no codes or passwords)" };

export function button(name: string) {
  return { role: "button", name };
}

/** Evaluates an expression with `badge` in scope. The badge is in a closed shadow root, which only the debugger can enter. */
export function inBadge(tab: Target, expression: string): Promise<Json> {
  return tab.withCdp(async (cdp) => {
    const { result } = await cdp.send("Runtime.evaluate", { expression: `document.querySelector("pillion-overlay")` });
    const { node } = await cdp.send("DOM.describeNode", { objectId: result.objectId, pierce: true });
    const { object } = await cdp.send("DOM.resolveNode", { backendNodeId: node.shadowRoots?.[0]?.backendNodeId });
    const functionDeclaration = `function () { const badge = this.querySelector(".badge"); return ${expression}; }`;
    const call = { objectId: object.objectId, functionDeclaration, returnByValue: true };
    return (await cdp.send("Runtime.callFunctionOn", call)).result.value;
  });
}

/** The text on the toolbar button, and its tooltip. */
export async function toolbar(rig: Rig): Promise<string> {
  const worker = await rig.browser.worker();
  return (await worker.evaluate("Promise.all([chrome.action.getBadgeText({}), chrome.action.getTitle({})])")).join(" ");
}

export async function closePopup(rig: Rig, popup: Target): Promise<void> {
  await popup.evaluate("void setTimeout(close)");
  await until(async () => !(await rig.browser.tabs()).some(({ targetId }) => targetId === popup.id));
}

export function lifecycle(agent: Agent, action: string, fields = {}) {
  return agent.call("browser_tab_lifecycle", { action, ...fields });
}

export async function tabIdAt(agent: Agent, url: string): Promise<string> {
  return succeeded(await lifecycle(agent, "list")).data.tabs.find((tab: { url: string }) => tab.url === url).tab_id;
}

export async function adopt(agent: Agent, tab_id: string, fields = {}) {
  const inspected = await lifecycle(agent, "inspect_adoption", { tab_id });
  if (!inspected.ok) return inspected;
  return lifecycle(agent, "adopt_existing", { tab_id, adoption_token: inspected.data.adoption_token, ...fields });
}
