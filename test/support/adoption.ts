import { onTestFinished } from "vitest";
import type { Agent } from "./agent.ts";
import { succeeded } from "./mcp.ts";
import type { Rig } from "./rig.ts";
import type { Target } from "./target.ts";
import { until } from "./until.ts";

/** Opens a tab of the person's own, and gives a new session that has adopted it. */
export async function adopted(rig: Rig, htmlOrUrl: string): Promise<{ agent: Agent; tab: Target }> {
  const url = /^https?:/.test(htmlOrUrl) ? htmlOrUrl : rig.site.page(htmlOrUrl);
  const tab = await rig.browser.openTab(url);
  onTestFinished(() => tab.close());
  return { agent: await adoptTabAt(rig, url), tab };
}

export async function adoptTabAt(rig: Rig, url: string): Promise<Agent> {
  const agent = await rig.open("about:blank");
  const lifecycle = async (action: string, fields = {}) =>
    succeeded(await agent.call("browser_tab_lifecycle", { action, ...fields })).data;
  const { tab_id } = await until(async () =>
    (await lifecycle("list")).tabs.find((each: { url: string }) => each.url === url),
  );
  const { adoption_token } = await lifecycle("inspect_adoption", { tab_id });
  await lifecycle("adopt_existing", { tab_id, adoption_token });
  return agent;
}
