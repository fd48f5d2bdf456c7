import type { Agent, Rig } from "../support/index.ts";

/** The rig's one server under three names. It is open as 127.0.0.1. */
export const MODES = { ask_sites: ["ask.localhost"], read_only_sites: ["read.localhost"] };

export function on(host: "ask" | "read" | "own", url: string): string {
  return url.replace("127.0.0.1", `${host}.localhost`);
}

export const BUYER = {
  "First name": "Ada",
  "Last name": "Lovelace",
  Email: "ada@example.com",
  Street: "12 St James's Square",
  City: "London",
  Postcode: "SW1Y 4JH",
  "Card number": "4111111111111111",
  Password: "tr0ub4dor-and-3",
};

export const CHECKOUT = `<title>Checkout</title><h1>Checkout</h1>
  <form method="post" action="/hit/bought">
    ${Object.keys(BUYER)
      .map((name) => `<p><label>${name} <input name="${name}" ${name === "Password" ? 'type="password"' : ""}></label>`)
      .join("")}
    <p><label>Delivery <select name="Delivery"><option>Standard<option>Express</select></label>
    <p><label><input type="checkbox" name="Terms"> I accept the terms</label>
    <p><button id="buy">Place order</button>
  </form>
  <aside><p>Shipping $4.00</p><p>Total <b id="total">$124.00</b></p></aside>`;

/** A page that saves whenever the test calls `save`, which stands for its timer. */
export const DRAFT = `<h1>Profile</h1>
  <form method="post" action="/hit/sent"><input id="bio" name="bio" aria-label="Bio"><button id="send">Send</button></form>
  <script>
    const save = () => fetch("/hit/saved", { method: "POST", body: bio.value, keepalive: true }).then(() => "sent", () => "stopped");
  </script>`;

export const SAVES_ON_LEAVING = `${DRAFT}<script>onpagehide = () => bio.value && save()</script>`;

export const TEN_FIELDS = [
  ...Object.entries(BUYER).map(([name, value]) => ({ action: "fill", target: `textbox "${name}"`, value })),
  { action: "select", target: "select", value: "Express" },
  { action: "check", target: "[name=Terms]" },
];

/** The requests that may have written, once everything that the page had sent so far has arrived. */
export async function writesTo(rig: Rig, agent?: Agent): Promise<string[]> {
  if (agent) await (await rig.tabOf(agent)).evaluate(`fetch("/later").then(() => 0)`);
  const isWrite = ({ method, path }: { method: string; path: string }) => method !== "GET" || path.startsWith("/hit/");
  return rig.site.received.filter(isWrite).map(({ path }) => path.replace("/hit/", ""));
}
