import { setTimeout as pause } from "node:timers/promises";
import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { type Reply, rig as startRig, succeeded, until } from "../support/index.ts";
import type { Fields } from "../support/json.ts";

const PURCHASES = Number(process.env.PILLION_CHAOS_PURCHASES ?? 20);
const TIMEOUT_MS = 6_000;

/** The request is synchronous, so a click that has been handled is one that the server has. */
const SHOP = `<input id="order" aria-label="Order"><button id="buy">Buy</button><script>
  buy.onclick = () => {
    const request = new XMLHttpRequest();
    request.open("POST", "/hit/order", false);
    request.send(order.value);
  };
</script>`;

/** A batch that fails after its first step is `committed`, and only its account of the steps says whether it has bought. */
function outcomeOf({ ok, error, data }: Reply): string {
  if (ok) return "bought";
  return error!.details.effect_state === "unknown" ? "unknown" : (data.steps[1].status ?? "bought");
}

test(
  "under kills at random moments nothing is bought twice, and every success and every `none` is true",
  async () => {
    const rig = await startRig("extension");
    onTestFinished(() => rig.close());
    const shop = rig.site.page(SHOP);
    const { session } = await rig.open(shop);
    let mcp = await rig.pillion.mcp();
    let daemon = (await rig.pillion.daemonPid())!;
    let tab_id: string | undefined;

    const inWorker = async (code: string) => (await rig.browser.worker()).evaluate(code);
    const faults = {
      none: async () => undefined,
      daemon: async () => process.kill(daemon, "SIGKILL"),
      server: async () => process.kill(Reflect.get(mcp.client.transport!, "pid"), "SIGKILL"),
      async worker() {
        await inWorker(`chrome.alarms.create("soon", { when: Date.now() + 500 })`);
        await (await rig.browser.worker()).close();
      },
      connection: () =>
        inWorker(
          "{ const { send } = WebSocket.prototype; WebSocket.prototype.send = function () { WebSocket.prototype.send = send; this.close(); }; } 0",
        ),
      async renderer() {
        const { cdp } = rig.browser;
        const { targetId } = (await rig.browser.tabs()).find(({ url }) => url === shop)!;
        const attached = await cdp.attach(targetId);
        await Promise.race([attached.send("Page.crash").catch(() => undefined), pause(200)]);
        await attached.close().catch(() => undefined);
      },
    };

    /** Undefined if the MCP server died, which tells the agent nothing. A call that hung would fail the test by the client's own limit. */
    async function call(tool: string, fields: Fields): Promise<Reply | undefined> {
      const limit = AbortSignal.timeout(TIMEOUT_MS * 4);
      try {
        return await mcp.call(tool, { session, timeout_ms: TIMEOUT_MS, ...fields }, limit);
      } catch (error) {
        if (limit.aborted) throw error;
        mcp = await rig.pillion.mcp();
        return undefined;
      }
    }

    /** Gets back to the shop as an agent would, by the replies alone. */
    const recover = () =>
      until(async () => {
        const synced = await call("browser_session", { action: "sync", tab_id, view: false });
        tab_id = synced?.page?.tab_id ?? tab_id;
        const { context_id } = succeeded(synced!).data;
        return synced!.page.url === shop
          ? context_id
          : succeeded((await call("browser_navigate", { url: shop, context_id }))!).data.context_id;
      }, 60_000);

    const plan = fc.sample(
      fc.record({ fault: fc.constantFrom(...(Object.keys(faults) as (keyof typeof faults)[])), ms: fc.nat(30) }),
      { seed: 9, numRuns: PURCHASES },
    );
    const told = new Map<string, string>();
    for (const [index, { fault, ms }] of plan.entries()) {
      const order = `order-${index}`;
      const steps = [
        { action: "fill", target: "#order", value: order },
        { action: "click", target: "#buy" },
      ];
      const buy = (context_id: string) => call("browser_interact", { steps, context_id, idempotency_key: order });
      const context = await recover();
      if (fault === "daemon") daemon = (await rig.pillion.daemonPid())!;

      // The other faults take a few round trips to arrive, so the purchase is the one to wait.
      const direct = fault === "daemon" || fault === "server";
      let [reply] = await Promise.all([
        pause(direct ? 0 : ms).then(() => buy(context)),
        pause(direct ? ms : 0).then(faults[fault]),
      ]);
      while (!reply?.ok) {
        reply = await buy(await recover());
        if (reply?.error && reply.error.details.effect_state !== "none" && reply.error.details.reason !== "daemon_lost")
          break;
      }
      told.set(order, outcomeOf(reply));
    }

    await recover();
    const orders = rig.site.hits("order");
    // A false `none` would have been retried, and so would show here as a second order.
    expect(orders).toEqual([...new Set(orders)]);
    for (const [order, outcome] of told)
      if (outcome !== "unknown") expect([order, orders.includes(order)]).toEqual([order, outcome === "bought"]);
    expect(orders.length).toBeGreaterThan(PURCHASES / 3);
    console.info(
      `Of ${PURCHASES} purchases, ${orders.length} arrived and ${[...told.values()].filter((each) => each === "unknown").length} were reported unknown.`,
    );
  },
  PURCHASES * 8_000,
);
