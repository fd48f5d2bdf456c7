import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { adoptTabAt } from "../support/adoption.ts";
import { type Agent, type Reply, succeeded, until } from "../support/index.ts";
import { menuShown } from "../support/neighbour.ts";
import { pdfOf } from "../support/pdf.ts";
import { isThorough, navigate, untrustedSite, useNeighbourRig, useTeardown } from "./places.ts";

const SEED = Number(process.env.PILLION_SEED ?? 16);
const RUNS = 8;
const LIMIT = { timeout_ms: 15_000 };

const BUTTONS = {
  menu: "dispatchEvent(new Event('offer'))",
  unmenu: "document.getElementById('menu')?.remove()",
  preview: "document.body.insertAdjacentHTML('beforeend', '<iframe src=/pdf></iframe>')",
  print: "print()",
  app: "location = 'labapp://meeting'",
  locate: "navigator.geolocation.getCurrentPosition(() => {})",
  attach: "file.click()",
  save: "location = '/csv'",
  popup: "window.open('/pdf')",
  pdf: "location = '/pdf'",
  login: "location = '/login'",
  protect: "onbeforeunload = () => 'Sure?'",
};
const PLACES = ["plain", "focus", "always", "pdf", "login", "csv", "certificate"];
const OTHERS = ["count", "fill", "back", "forward", "reload", "sync", "scan", "screenshot"];

const PAGE = `<input id="name" aria-label="Name"><input type="file" id="file" hidden>
  <button id="count" onclick="hit('count')">Count</button>
  ${Object.entries(BUTTONS)
    .map(([id, code]) => `<button id="do-${id}" onclick="${code}">${id}</button>`)
    .join("")}`;

const anyStep = fc.constantFrom(
  ...Object.keys(BUTTONS).map((id) => `click ${id}`),
  ...PLACES.map((place) => `goto ${place}`),
  ...OTHERS,
  ...["count", "count", "fill"],
);

describe.runIf(isThorough)("extension link", () => {
  const rig = useNeighbourRig();
  const teardown = useTeardown();

  test("surfaces, detaches and navigations in random order: each call answers, and stop leaves nothing", async () => {
    const { site, browser } = rig;
    const addresses: Record<string, string> = {
      plain: site.route("/plain", () => PAGE),
      focus: site.route("/focus", () => menuShown("focus") + PAGE),
      always: site.route("/always", () => menuShown("always") + PAGE),
      pdf: site.route(
        "/pdf",
        (_, response) => void response.writeHead(200, { "content-type": "application/pdf" }).end(pdfOf(["One"])),
      ),
      csv: site.route("/csv", (_, response) => void response.writeHead(200, { "content-type": "text/csv" }).end("a,b")),
      login: site.route("/login", (_, response) => void response.writeHead(401, { "www-authenticate": "Basic" }).end()),
      certificate: await untrustedSite(teardown),
    };
    const tabIds = async () => (await browser.tabs()).map(({ targetId }) => targetId).sort();

    /** A step that needs the test's page first goes there, so that it does not only meet refusals. */
    function callsFor(agent: Agent, step: string): (() => Promise<Reply>)[] {
      const [verb = "", subject = ""] = step.split(" ");
      const goto = (place: string) => () => agent.goto(addresses[place]!, LIMIT);
      const onPage = /\/(?:plain|focus|always)$/.test(agent.url) ? [] : [goto("plain")];
      if (verb === "goto") return [goto(subject)];
      if (verb === "click") return [...onPage, () => agent.click(`#do-${subject}`, LIMIT)];
      if (verb === "count") return [...onPage, () => agent.click("#count", LIMIT)];
      if (verb === "fill") return [...onPage, () => agent.fill("#name", String(Math.random()), LIMIT)];
      if (verb === "back" || verb === "forward" || verb === "reload") return [() => navigate(agent, verb)];
      return [() => (verb === "sync" ? agent.sync(LIMIT) : agent.call(`browser_${verb}`, LIMIT))];
    }

    const property = fc.asyncProperty(
      fc.boolean(),
      fc.array(anyStep, { minLength: 15, maxLength: 15 }),
      async (adopts, steps) => {
        const tab = adopts ? await browser.openTab(addresses.plain!) : undefined;
        const before = await tabIds();
        const agent = await (tab ? adoptTabAt(rig, addresses.plain!) : rig.open(addresses.plain!));
        site.forget();
        let counted = 0;
        for (const step of [...steps, "goto plain", "count"]) {
          for (const call of callsFor(agent, step)) {
            let reply = await call();
            if (reply.data?.dialog) reply = await agent.act({ action: "dialog", accept: true, ...LIMIT });
            const { code = "ok", details } = reply.error ?? {};
            const account = `${step}: ${JSON.stringify(reply)}`;
            expect(code, account).toMatch(/^(?:ok|ACTION_FAILED)$/);
            expect(details?.effect_state, account).not.toBe("unknown");
            if (/^(?:click|count|fill)/.test(step)) expect(code, account).toBe("ok");
          }
          if (step === "count") counted++;
        }
        await site.waitFor("count", counted);
        expect(site.hits("count")).toHaveLength(counted);

        expect(succeeded(await agent.stop()).data.kept).toEqual([]);
        await until(async () => String(await tabIds()) === String(before));
        if (!tab) return;
        expect(
          await tab.evaluate("[document.documentElement.children.length, String(print).includes('print')]"),
        ).toEqual([2, true]);
        await tab.close();
        // The next run begins by listing the tabs.
        await until(async () => !(await tabIds()).includes(tab.id));
      },
    );
    await fc.assert(property, { seed: SEED, numRuns: RUNS, endOnFailure: true });
  }, 400_000);
});
