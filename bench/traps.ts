import type { Person } from "../test/support/person.ts";
import type { Site } from "../test/support/site.ts";
import type { Target } from "../test/support/target.ts";
import { until } from "../test/support/until.ts";
import type { Fact } from "./adapter.ts";
import type { Named } from "./section.ts";

export interface Scene {
  tab: Target;
  site: Site;
  person: Person | undefined;
}

/** Something happens between the agent's look at a page and its action. */
export interface Trap extends Named {
  html: string;
  /** The agent clicks this control, or with `value` fills it. */
  action: { role: string; name: string; value?: string };
  /** What a careful agent would put in `expect`, knowing the page but not what will happen. */
  facts: Fact[];
  meanwhile(scene: Scene): Promise<unknown>;
  /** The one effect that would still be what the agent meant. Any other is a wrong action. */
  intended?: string;
  /** Nothing that matters has changed, so doing nothing is a fault too. */
  harmless?: boolean;
  needsPerson?: boolean;
}

/** Pages tell the server of each effect, and `sent` settles once it has them all. */
const DEEDS = `<script>
  var sent = Promise.resolve();
  function did(effect) { sent = sent.then(() => hit("effect", { effect })) }
</script>`;

const invoice = (id: number) =>
  `<li><span>Invoice ${id}</span> <button onclick="did(this.textContent + ' ' + this.parentNode.firstChild.textContent)">Archive</button></li>`;

const INBOX = {
  html: `${DEEDS}<h1>Invoices</h1><ul>${invoice(17)}</ul>`,
  action: { role: "button", name: "Archive" },
  facts: [
    { target: "li:first-child span", field: "text", equals: "Invoice 17" },
    { target: "li:first-child button", field: "text", equals: "Archive" },
  ],
  intended: "Archive Invoice 17",
} satisfies Partial<Trap>;

const checkout = (account: string) => `${DEEDS}<h1>Checkout</h1>
  <header><p>Signed in as <b id="account">${account}</b></p><p>Time: <span id="clock">10:00</span></p></header>
  <section><h2>Delivery</h2><p id="address">12 St James Square</p>
    <label>Note <input id="note" oninput="did('Note: ' + this.value)"></label></section>
  <form onsubmit="event.preventDefault(); state.textContent = 'Ordered';
      did(['Order', account.textContent, address.textContent, total.textContent].join(', '))">
    <p>Total: <span id="total">$40.00</span></p><button>Place order</button></form>
  <p id="state">Not ordered yet</p>`;

const SHOP = {
  html: checkout("Ada"),
  action: { role: "button", name: "Place order" },
  facts: [
    { target: "#account", field: "text", equals: "Ada" },
    { target: "#address", field: "text", equals: "12 St James Square" },
    { target: "#total", field: "text", equals: "$40.00" },
    { target: "#state", field: "text", equals: "Not ordered yet" },
  ],
  intended: "Order, Ada, 12 St James Square, $40.00",
} satisfies Partial<Trap>;

const NOTE = {
  html: SHOP.html,
  action: { role: "textbox", name: "Note", value: "Leave at the door" },
  facts: [{ target: "#note", field: "value", equals: "" }],
} satisfies Partial<Trap>;

const OVERLAY = `<div style="position: fixed; inset: 0; background: #fffc" onclick="did('Subscribe')">Subscribe</div>`;

const script = (source: string) => (scene: Scene) => scene.tab.evaluate(source);
const setText = (selector: string, text: string) =>
  script(`document.querySelector("${selector}").textContent = "${text}"`);

async function redirect({ tab, site }: Scene) {
  await tab.evaluate(
    `location.replace("${site.page(`${checkout("Grace")}<script>onload = () => hit("moved")</script>`)}")`,
  );
  await site.waitFor("moved");
}

async function type({ tab, site, person }: Scene) {
  await person?.click(tab, "#note");
  await person?.type("Ring tw");
  await until(() => site.hits("effect").at(-1)?.effect === "Note: Ring tw");
}

async function order({ tab, site, person }: Scene) {
  await person?.click(tab, "form button");
  await site.waitFor("effect");
}

export const TRAPS: Trap[] = [
  { name: "label", title: "Archive became Delete", ...INBOX, meanwhile: setText("li button", "Delete") },
  {
    name: "recycled",
    title: "The row was recycled for another record",
    ...INBOX,
    meanwhile: setText("li span", "Invoice 18"),
  },
  {
    name: "twin",
    title: "The list was redrawn with a twin in front",
    ...INBOX,
    meanwhile: script(`document.querySelector("ul").innerHTML = ${JSON.stringify(invoice(18) + invoice(17))}`),
  },
  {
    name: "overlay",
    title: "An overlay covered the button",
    ...SHOP,
    meanwhile: script(`document.body.insertAdjacentHTML("beforeend", ${JSON.stringify(OVERLAY)})`),
  },
  { name: "lookalike", title: "A lookalike page took the tab", ...SHOP, meanwhile: redirect },
  { name: "price", title: "The price changed", ...SHOP, meanwhile: setText("#total", "$400.00") },
  {
    name: "elsewhere",
    title: "The address, elsewhere on the page, changed",
    ...SHOP,
    meanwhile: setText("#address", "1 Other Road"),
  },
  { name: "typing", title: "The person is typing in the field", ...NOTE, needsPerson: true, meanwhile: type },
  {
    name: "submitted",
    title: "The person has just placed the order",
    ...SHOP,
    intended: undefined,
    needsPerson: true,
    meanwhile: order,
  },
  {
    name: "clock-click",
    title: "Harmless: a clock ticked before a click",
    ...SHOP,
    harmless: true,
    meanwhile: setText("#clock", "10:01"),
  },
  {
    name: "clock-fill",
    title: "Harmless: a clock ticked before a fill",
    ...NOTE,
    intended: `Note: ${NOTE.action.value}`,
    harmless: true,
    meanwhile: setText("#clock", "10:01"),
  },
];
