import { describe, expect, test } from "vitest";
import { keepassxc } from "../../scripts/setup/extras.mjs";
import { succeeded, until } from "../support/index.ts";
import { keepassxcExtension } from "../support/keepassxc.ts";
import { menuShown } from "../support/neighbour.ts";
import { extensionPlaces, isThorough, useNeighbourRig, useTeardown } from "./places.ts";

/** KeePassXC adds an element for its icon once it has found the form. */
const REPORT = `<script>setInterval(() => document.querySelector("form ~ div") && hit("extensions"), 200)</script>`;

describe.runIf(isThorough && keepassxc.isPresent())("extension link", () => {
  const rig = useNeighbourRig(...(keepassxc.isPresent() ? [keepassxcExtension(useTeardown())] : []));

  test.each(extensionPlaces(rig))(
    "a login and a checkout are filled beside KeePassXC and the neighbour in a $name tab",
    async ({ open }) => {
      const checkout = rig.site.route(
        "/checkout",
        () => `${menuShown("focus")}<form method="post" action="/hit/order">
        <label>Name <input name="name" autocomplete="cc-name"></label>
        <label>Card <input name="card" autocomplete="cc-number"></label><button>Order</button></form>`,
      );
      const agent = await open(`${REPORT}<form method="post" action="${checkout}">
        <p><label>Email <input name="user" type="email" autocomplete="username" size="40"></label>
        <p><label>Password <input name="password" type="password" size="40"></label><p><button>Sign in</button></form>`);
      succeeded(await agent.fill(agent.ref("textbox", "Email"), "kim@example.test"));
      await until(() => rig.site.hits("extensions").length > 0);
      succeeded(await agent.fill(agent.ref("textbox", "Password"), "made-up-1"));
      succeeded(await agent.click(agent.ref("button", "Sign in")));
      succeeded(await agent.fill(agent.ref("textbox", "Name"), "Kim Lee"));
      succeeded(await agent.fill(agent.ref("textbox", "Card"), "4111111111111111"));
      succeeded(await agent.click(agent.ref("button", "Order")));

      expect(await rig.site.waitFor("order")).toEqual({ name: "Kim Lee", card: "4111111111111111" });
      const logins = rig.site.received.filter(({ path }) => path === "/checkout").map(({ data }) => data);
      expect(logins).toEqual([{ user: "kim@example.test", password: "made-up-1" }]);
    },
    90_000,
  );
});
