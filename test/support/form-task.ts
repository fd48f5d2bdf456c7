import type { Fields } from "./json.ts";
import { type PillionMcp, succeeded } from "./mcp.ts";
import type { Site } from "./site.ts";
import { nodeIn } from "./view.ts";

export const ANSWERS: Record<string, string> = {
  First: "Ada",
  Last: "Lovelace",
  Email: "ada@example.test",
  Phone: "020 7946 0000",
  Company: "Engines & Co",
  Street: "12 St James's Square",
  City: "London",
  Region: "大ロンドン",
  Postcode: "SW1Y 4JH",
  Remarks: "Ring twice 🔔",
};

export const FORM = `<title>Sign up</title><form method="post" action="/hit/signup">
  ${Object.keys(ANSWERS)
    .map((name) => `<p><label>${name} <input name="${name}"></label>`)
    .join("")}
  <button>Send</button></form>`;

/** Opens, fills and submits a ten-field form in two calls, and returns the view of the page that follows. */
export async function doFormTask(mcp: Pick<PillionMcp, "call">, site: Site, startFields: Fields): Promise<string> {
  const { data } = succeeded(
    await mcp.call("browser_session", { action: "start", url: site.page(FORM), ...startFields }),
  );
  const fills = Object.entries(ANSWERS).map(([name, value]) => ({
    action: "fill",
    target: nodeIn(data.view, "textbox", name).ref,
    value,
  }));
  const steps = [...fills, { action: "click", target: nodeIn(data.view, "button", "Send").ref }];
  return succeeded(await mcp.call("browser_interact", { context_id: data.context_id, steps })).data.sync.view;
}
