import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { parseArgs } from "node:util";
import { announce } from "../scripts/setup/commands.mjs";
import { builtCli, inCache } from "../scripts/setup/paths.mjs";
import { Agent } from "../test/support/agent.ts";
import { browserPath } from "../test/support/browser-command.ts";
import { succeeded } from "../test/support/mcp.ts";
import { LINKS, Rig } from "../test/support/rig.ts";
import { Teardown } from "../test/support/teardown.ts";
import { heading, narrated, say } from "./narration.ts";
import { Shop } from "./shop/shop.ts";

const open = (rig: Rig, url: string) => Agent.start(narrated(rig.mcp), { ...rig.startFields, url });

const enterAddress = (agent: Agent) => [
  { action: "fill", target: agent.ref("textbox", "Name"), value: "Ada Lovelace" },
  { action: "fill", target: agent.ref("textbox", "Address"), value: "12 St James's Square" },
];

const CLUB = "Name;Address\nGrace Hopper;7 Navy Yard\nAlan Turing;Hut 8\nJoan Clarke;Hut 8\n";

async function orderForTheClub(agent: Agent, shop: Shop, folder: string): Promise<void> {
  heading("4. The saved flow orders a helmet for each row of a spreadsheet, with no model.");
  const { steps } = succeeded(await agent.call("browser_flow", { action: "show", flow: "helmet" })).data;
  for (const step of steps) say(`│ ${JSON.stringify(step)}`, "dim");
  writeFileSync(join(folder, "club.csv"), CLUB);
  const run = () => agent.call("browser_flow", { action: "run", flow: "helmet", rows: "club.csv" });
  succeeded(await run());
  assert.equal(shop.orders.length, 4);
  for (const order of shop.orders.slice(1)) say(`✓ The shop received: ${order}`, "green");
  succeeded(await run());
  assert.equal(shop.orders.length, 4);
  say("✓ Running it again ordered nothing twice.", "green");
}

async function goShopping(rig: Rig): Promise<void> {
  const shop = new Shop(rig.site);
  heading("1. An agent opens a shop, and gets a compact view with a ref for each control.");
  const agent = await open(rig, shop.url);
  const [picture] = succeeded(await rig.call("browser_screenshot", { session: agent.session })).images;
  if (picture) {
    writeFileSync(inCache("shop.png"), picture);
    say(`The same page as a person sees it: ${inCache("shop.png")}`);
  }

  heading("2. It orders a helmet. One call fills the form, submits it and returns the next page.");
  succeeded(await agent.click(agent.ref("link", "Buy helmet")));
  const placeOrder = { action: "click", target: agent.ref("button", "Place order") };
  succeeded(await agent.act({ steps: [...enterAddress(agent), placeOrder] }));
  assert.equal(shop.orders.length, 1);
  say(`✓ The shop received: ${shop.orders[0]}`, "green");
  say("It saves what it has just done as a flow, for later.");
  succeeded(await agent.call("browser_flow", { action: "save", name: "helmet" }));

  heading("3. It goes on to the gloves, but the price changes after it has looked.");
  succeeded(await agent.goto(`${shop.url}checkout/gloves`));
  succeeded(await agent.act({ steps: enterAddress(agent) }));
  await shop.reprice("gloves", "$94.00");
  say("The shop raises the price to $94.00.", "yellow");
  const refusal = await agent.click(agent.ref("button", "Place order"));
  assert.equal(refusal.error?.code, "TARGET_CHANGED");
  assert.equal(shop.orders.length, 1);
  say("✓ The click was refused, and the shop received no second order.", "green");

  await orderForTheClub(agent, shop, rig.pillion.cwd);

  heading("To give Pillion to your own agent, register it in an MCP client, for example:");
  say(`claude mcp add pillion -- node "${builtCli}" mcp`);
}

const teardown = new Teardown();
try {
  const { values, positionals } = parseArgs({
    options: { link: { type: "string", default: "launch" } },
    allowPositionals: true,
  });
  const [address] = positionals;
  const link = LINKS.find((name) => name === values.link);
  if (!link) throw new Error(`There is no link "${values.link}". Choose from: ${LINKS.join(", ")}.`);
  if (address && link !== "launch") throw new Error("An address is opened only on the launch link. Leave out --link.");
  // A rig's own browser has no network, which the shop does not need.
  const config = address ? { browser_path: browserPath() } : {};
  const rig = teardown.own(await new Rig(link, { config }).start());
  await (address ? open(rig, address) : goShopping(rig));
} catch (error) {
  announce(String(error));
  process.exitCode = 1;
} finally {
  await teardown.close();
}
