import { beforeAll, describe, expect, test, vi } from "vitest";
import { keepassxc, ublock } from "../../scripts/setup/extras.mjs";
import { succeeded, until } from "../support/index.ts";
import { keepassxcExtension } from "../support/keepassxc.ts";
import { menuShown } from "../support/neighbour.ts";
import { ublockExtension } from "../support/ublock.ts";
import { extensionPlaces, isThorough, useNeighbourRig, useTeardown } from "./places.ts";

/** The lists that uBlock Origin comes with block this script, and hide this class, on every site. */
const TRACKER = "/matomo.js";
const ADVERT = `<script src="${TRACKER}"></script><div class="sponsored-ad"><button>Win a prize</button></div>`;
const isThere = isThorough && keepassxc.isPresent() && ublock.isPresent();

describe.runIf(isThere)("extension link", () => {
  const teardown = useTeardown();
  const blocker = isThere ? ublockExtension(teardown) : undefined;
  const rig = useNeighbourRig(blocker && [keepassxcExtension(teardown), blocker.folder], blocker && [blocker.flag]);

  // The lists hide nothing on 127.0.0.1.
  const atShop = (url: string) => url.replace("127.0.0.1", "shop.localhost");

  // uBlock Origin compiles its lists when it first starts, and does nothing until then.
  beforeAll(async () => {
    const url = atShop(rig.site.page(ADVERT));
    const tab = await rig.browser.openTab(url);
    const hidesAdvert = async () => {
      await tab.goto(url);
      return tab.evaluate(`new Promise((resolve) => setTimeout(() =>
        resolve(!document.querySelector(".sponsored-ad").checkVisibility()), 1000))`);
    };
    await vi.waitUntil(hidesAdvert, { timeout: 40_000 });
    await tab.close();
    rig.site.forget();
  }, 90_000);

  test.each(extensionPlaces(rig))(
    "a login and a checkout are filled beside KeePassXC, uBlock Origin and the neighbour in a $name tab",
    async ({ open }) => {
      const checkout = rig.site.route(
        "/checkout",
        () => `${menuShown("focus")}${ADVERT}<form method="post" action="/hit/order">
        <label>Name <input name="name" autocomplete="cc-name"></label>
        <label>Card <input name="card" autocomplete="cc-number"></label><button>Order</button></form>`,
      );
      const agent = await open(
        atShop(
          rig.site.page(`${ADVERT}<form method="post" action="${atShop(checkout)}">
        <p><label>Email <input name="user" type="email" autocomplete="username" size="40"></label>
        <p><label>Password <input name="password" type="password" size="40"></label><p><button>Sign in</button></form>`),
        ),
      );
      succeeded(await agent.fill(agent.ref("textbox", "Email"), "kim@example.test"));
      // KeePassXC adds an element for its icon once it has found the form.
      const tab = await rig.tabOf(agent);
      await until(() => tab.evaluate(`document.querySelector("form ~ div") !== null`));
      succeeded(await agent.fill(agent.ref("textbox", "Password"), "made-up-1"));
      succeeded(await agent.click(agent.ref("button", "Sign in")));
      succeeded(await agent.fill(agent.ref("textbox", "Name"), "Kim Lee"));
      succeeded(await agent.fill(agent.ref("textbox", "Card"), "4111111111111111"));
      expect(await agent.read()).not.toContain("Win a prize");
      succeeded(await agent.click(agent.ref("button", "Order")));

      expect(await rig.site.waitFor("order")).toEqual({ name: "Kim Lee", card: "4111111111111111" });
      const logins = rig.site.received.filter(({ path }) => path === "/checkout").map(({ data }) => data);
      expect(logins).toEqual([{ user: "kim@example.test", password: "made-up-1" }]);
      expect(rig.site.received.map(({ path }) => path)).not.toContain(TRACKER);
    },
    90_000,
  );
});
