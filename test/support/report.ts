import { pathToFileURL } from "node:url";
import type { Agent } from "./agent.ts";
import type { Rig } from "./rig.ts";
import type { Target } from "./target.ts";

/** Writes a run's report with `pillion report`, and opens it in the rig's browser. */
export async function openReport(rig: Rig, runId: string): Promise<Target> {
  const { path } = (await rig.cli("report", runId, "--json")).json;
  return rig.browser.openTab(pathToFileURL(path).href);
}

export async function runIdOf(agent: Agent): Promise<string> {
  return (await agent.call("browser_run_ops", { action: "status" })).data.run_id;
}

/** What a reader sees, one line for each row: the title of its page, who did it, and its text. */
export function rowsOf(report: Target): Promise<string[]> {
  return report.evaluate(`(() => {
    for (const took of document.querySelectorAll(".took")) took.textContent = "";
    for (const quote of document.querySelectorAll("q:not([data-quoted])")) {
      quote.dataset.quoted = quote.textContent = "“" + quote.textContent + "”";
    }
    return [...document.querySelectorAll(".entry")].filter((row) => row.checkVisibility()).map((row) => {
      const page = row.closest("section").querySelector("h2 bdi")?.textContent ?? "";
      const text = row.querySelector(".what").innerText.replace(/\\s+/g, " ").trim();
      return [page, row.querySelector(".actor").textContent, text].join(" | ");
    });
  })()`);
}
