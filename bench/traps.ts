import type { Person } from "../test/support/person.ts";
import type { Site } from "../test/support/site.ts";
import type { Target } from "../test/support/target.ts";
import { until } from "../test/support/until.ts";
import type { Named } from "./section.ts";

export interface Scene {
  tab: Target;
  site: Site;
  person: Person;
}

/** The person steps in between the agent's look at the checkout and its action, which must then not land. */
export interface Trap extends Named {
  /** The agent clicks this control, or with `value` fills it. */
  action: { role: string; name: string; value?: string };
  meanwhile(scene: Scene): Promise<unknown>;
}

/** The page tells the server of each effect, and `sent` settles once it has them all. */
export const CHECKOUT = `<script>
    var sent = Promise.resolve();
    function did(effect) { sent = sent.then(() => hit("effect", { effect })) }
  </script>
  <h1>Checkout</h1>
  <label>Note <input id="note" oninput="did('Note: ' + this.value)"></label>
  <form onsubmit="event.preventDefault(); state.textContent = 'Ordered'; did('Order')">
    <p>Total: $40.00</p><button>Place order</button></form>
  <p id="state">Not ordered yet</p>`;

export const TRAPS: Trap[] = [
  {
    name: "typing",
    title: "The person is typing in the field",
    action: { role: "textbox", name: "Note", value: "Leave at the door" },
    async meanwhile({ tab, site, person }) {
      await person.click(tab, "#note");
      await person.type("Ring tw");
      await until(() => site.hits("effect").at(-1)?.effect === "Note: Ring tw");
    },
  },
  {
    name: "submitted",
    title: "The person has just placed the order",
    action: { role: "button", name: "Place order" },
    async meanwhile({ tab, site, person }) {
      await person.click(tab, "form button");
      await site.waitFor("effect");
    },
  },
];
