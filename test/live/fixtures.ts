import { type Agent, type Rig, until } from "../support/index.ts";

export const FIELDS = `<style>input, textarea, button { display: block; margin: 12px; font-size: 20px }</style>
  <label>Name <input id="name"></label><label>City <input id="city"></label>
  <label>Password <input id="pass" type="password"></label><button id="go" onclick="hit('go')">Go</button>`;

export async function controlOf(agent: Agent): Promise<string> {
  return (await agent.call("browser_session", { action: "status" })).data.control;
}

export function controlBecomes(agent: Agent, state: string): Promise<boolean> {
  return until(async () => (await controlOf(agent)) === state);
}

/** The daemon hears of the person's input later than the page does, and until then `wait_user` has nothing to wait for. */
export function hearsOfPerson(agent: Agent): Promise<boolean> {
  return until(async () => (await agent.sync()).data.activity.length > 0);
}

export function waitUser(agent: Agent, timeout_ms = 15_000) {
  return agent.call("browser_session", { action: "wait_user", timeout_ms });
}

/** A managed tab in front of the person. */
export async function openShared(rig: Rig, html: string, fields = {}) {
  const agent = await rig.open(html, { show: true, ...fields });
  const tab = await rig.tabOf(agent);
  const value = (id: string) => tab.evaluate(`document.getElementById("${id}").value`);
  const press = (name: string) => rig.person.click(tab, { role: "button", name });
  return { agent, tab, value, press };
}
