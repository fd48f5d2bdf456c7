import { describe, expect, test } from "vitest";
import { COSTLY_LINKS, eachLink, expectRefusal, Remote, type Rig, succeeded, until, useRig } from "../support/index.ts";

/** A page on which every button reports its click, and which the test can change behind the agent's back. */
async function open(rig: Rig, html: string) {
  const remote = new Remote(rig.site);
  const reporting = `<script>addEventListener("click", ({ target }) => target.matches("button") && hit("click", target.textContent))</script>`;
  const agent = await rig.open(html + reporting + remote.script);
  const clicks = async () => {
    await remote.run("0");
    return rig.site.hits("click");
  };
  return { agent, change: (code: string) => remote.run(`${code}; 0`), remote, clicks };
}

const FLIP_TRIES = process.env.PILLION_EVERY_LINK ? 300 : 60;
const ROWS = `<table><tr data-id="1"><td>Alice</td><td><button>Delete</button></td></tr>
  <tr data-id="2"><td>Bob</td><td><button>Delete</button></td></tr></table>`;
const OFFER = `<form onsubmit="return false"><p>Total <b id="price">$10.00</b></p><label>Note <input id="note"></label><button id="buy">Buy</button></form>`;

describe("stale facts", () => {
  eachLink(
    (rig) => {
      test("a changed label is refused, again on a blind retry, and accepted once it has been read", async () => {
        const { agent, change, clicks } = await open(rig, `<button id="b">Save</button>`);
        const save = agent.ref("button", "Save");
        await change(`b.textContent = "Delete"`);

        const refusal = await agent.click(save);
        expectRefusal(refusal, "TARGET_CHANGED", "label");
        expect(refusal.error.details).toMatchObject({ seen: "button Save", actual: "button Delete" });
        expectRefusal(await agent.click("#b"), "TARGET_CHANGED", "label");
        expect(await clicks()).toEqual([]);

        await agent.read();
        expect(succeeded(await agent.click(save)).data).toMatchObject({ role: "button", name: "Delete" });
        expect(await clicks()).toEqual(["Delete"]);
      });

      test.each([
        ["its text", `document.querySelector("td").textContent = "Carol"`],
        ["its id", `document.querySelector("tr").dataset.id = "9"`],
      ])("a row recycled by %s is refused", async (_how, code) => {
        const { agent, change, clicks } = await open(rig, ROWS);
        await change(code);

        expectRefusal(await agent.click(agent.refs("button")[0]!), "TARGET_CHANGED", "record");
        expect(await clicks()).toEqual([]);
      });

      test("a condition that an attribute is not set needs its node, and holds on it", async () => {
        const { agent, clicks } = await open(rig, OFFER);
        const unset = (target: string) => ({
          expect: [{ target, field: "attribute", attribute: "hidden", equals: null }],
        });
        expectRefusal(await agent.click("#buy", unset("#gone")), "PRECONDITION_FAILED", "missing");
        succeeded(await agent.click("#buy", unset("#price")));
        expect(await clicks()).toEqual(["Buy"]);
      });

      test("a twin of the same name is not the node", async () => {
        const { agent, change, clicks } = await open(rig, `<button id="b">Save</button>`);
        await change("b.replaceWith(b.cloneNode(true))");

        expectRefusal(await agent.click(agent.ref("button")), "TARGET_MISSING", "node_gone");
        await change("b.after(b.cloneNode(true))");
        expectRefusal(await agent.click("button"), "TARGET_AMBIGUOUS");
        expect(await clicks()).toEqual([]);
      });

      test("an overlay is named, and neither it nor the target is clicked", async () => {
        const { agent, change, clicks } = await open(rig, "<button>Save</button>");
        await change(
          `document.body.insertAdjacentHTML("beforeend", '<button style="position:fixed;inset:0;width:100%;height:100%">Accept cookies</button>')`,
        );

        const refusal = await agent.click(agent.ref("button"), { timeout_ms: 600 });
        expectRefusal(refusal, "TARGET_NOT_READY", "covered");
        expect(refusal.error.details.covered_by).toMatch(/^\[@e\d+ button Accept cookies\]$/);
        expect(await clicks()).toEqual([]);
      });

      test("a lookalike page takes neither the old context nor the old refs", async () => {
        const lookalike = rig.site.page(`<button onclick="hit('click')">Save</button><script>hit("arrived")</script>`);
        const { agent, change } = await open(rig, "<button>Save</button>");
        const save = agent.ref("button");
        await change(`setTimeout(() => location.replace("${lookalike}"))`);
        await rig.site.waitFor("arrived");

        expectRefusal(await agent.click("button"), "CONTEXT_REVOKED", "document_changed");
        succeeded(await agent.sync());
        expectRefusal(await agent.click(save), "TARGET_MISSING", "document_gone");
        expect(agent.ref("button")).not.toBe(save);
        expect(rig.site.hits("click")).toEqual([]);
      });

      test("a changed price stops a click and Enter, but not a fill", async () => {
        const { agent, change, clicks } = await open(rig, OFFER);
        await change(`price.textContent = "$99.00"`);

        const refusal = await agent.click("#buy");
        expectRefusal(refusal, "TARGET_CHANGED", "amount");
        expect(refusal.error.details).toMatchObject({ seen: "$10.00", actual: "$99.00" });
        expectRefusal(await agent.act({ action: "press", key: "Enter", target: "#note" }), "TARGET_CHANGED", "amount");
        expect(await clicks()).toEqual([]);
        // The reply to the fill tells the new price, which has then been shown.
        expect(succeeded(await agent.fill("#note", "x")).data.changes).toContain("$99.00");
        succeeded(await agent.click("#buy"));
        expect(await clicks()).toEqual(["Buy"]);
      });

      test("accept_changes passes for just what the refusal listed, alone or in steps", async () => {
        const { agent, change, clicks } = await open(rig, OFFER);
        await change(`price.textContent = "$20.00"`);
        const stale = (await agent.click("#buy")).error.details.change_id;
        await change(`price.textContent = "$30.00"`);

        const steps = [
          { action: "fill", target: "#note", value: "x" },
          { action: "click", target: "#buy" },
        ];
        const refusal = await agent.act({ steps, accept_changes: stale });
        expect(refusal.error.details).toMatchObject({ reason: "amount", seen: "$10.00", actual: "$30.00", step: 1 });
        // That reply has printed the price among its changes, but a refusal shows nothing.
        expectRefusal(await agent.click("#buy"), "TARGET_CHANGED", "amount");
        expect(await clicks()).toEqual([]);
        succeeded(await agent.act({ steps, accept_changes: refusal.error.details.change_id }));
        succeeded(await agent.click("#buy"));
        expect(await clicks()).toEqual(["Buy", "Buy"]);
      });

      test("ticking clocks and counters block nothing", async () => {
        const { agent, remote, clicks } = await open(
          rig,
          `<p id="clock"></p><ul><li><span id="time"></span> Order 7 <i id="count"></i> <button>Ship</button></li></ul><script>
          let ticks = 0;
          const tick = () => { clock.textContent = time.textContent = new Date(ticks * 1000).toISOString().slice(11, 19); count.textContent = ++ticks + " watching"; };
          tick(); setInterval(tick, 20);
        </script>`,
        );
        await remote.run("new Promise((done) => setTimeout(done, 500))");

        for (let round = 0; round < 3; round++) succeeded(await agent.click(agent.ref("button")));
        expect(await clicks()).toEqual(["Ship", "Ship", "Ship"]);
      });

      test(`with a price that flips every 5 ms, ${FLIP_TRIES} tries buy at the right price or not at all`, async () => {
        const remote = new Remote(rig.site);
        const agent =
          await rig.open(`<div><b id="price">$10</b> <button id="buy">Buy</button></div>${remote.script}<script>
        const bought = [];
        buy.onclick = () => bought.push(price.textContent);
      </script>`);
        // Until a price has changed twice by itself, one that a reply's changes show is the price that the agent has seen.
        await remote.run(`new Promise((flipping) => {
        let flips = 0;
        setInterval(() => {
          price.textContent = price.textContent === "$10" ? "$99" : "$10";
          if (++flips === 4) flipping();
        }, 5);
      })`);

        let confirmed = 0;
        let accept_changes: string | undefined;
        for (let attempt = 0; attempt < FLIP_TRIES; attempt++) {
          const reply = await agent.act({ action: "click", target: "#buy", accept_changes });
          // Once changes have listed $99, it takes a decision to buy at $10.
          if (reply.error?.details.actual === "$10") accept_changes = reply.error.details.change_id;
          if (reply.ok) confirmed++;
          else expect(reply.error.code).toBe("TARGET_CHANGED");
          // Without a view, a sync shows the agent no new price.
          if (reply.error?.details.effect_state === "unknown") await agent.sync({ view: false });
        }
        expect(await remote.run("bought")).toEqual(Array(confirmed).fill("$10"));
        expect(confirmed).toBeGreaterThan(0);
      }, 60_000);
    },
    { links: ["cdp", ...COSTLY_LINKS] },
  );
});

describe("other frames", () => {
  const rig = useRig("extension");
  const BUY = `<button onclick="hit('bought')">Buy</button>`;
  const PRICE = `<p>Total <b id="price">$10</b></p>`;
  const crossSite = (html: string) => rig.site.page(html).replace("127.0.0.1", "localhost");

  test.each(["around", "inside"])("a total in the frame %s the button's is checked", async (where) => {
    const remote = new Remote(rig.site);
    const [outer, inner] = where === "around" ? [PRICE + remote.script, BUY] : [BUY, PRICE + remote.script];
    const agent = await rig.open(`${outer}<iframe src="${rig.site.page(inner)}"></iframe>`);
    await until(async () => /(?=.*Buy).*\$10/s.test(await agent.read()));
    await remote.run(`price.textContent = "$99"`);

    const refusal = await agent.click(agent.ref("button"));
    expectRefusal(refusal, "TARGET_CHANGED", "amount");
    succeeded(await agent.click(agent.ref("button"), { accept_changes: refusal.error.details.change_id }));
    await rig.site.waitFor("bought");
    expect(rig.site.hits("bought")).toHaveLength(1);
  });

  test.each(process.env.PILLION_EVERY_LINK ? [20, 30, 40, 50, 70] : [30])(
    "a busy frame that slides over the target after %i ms gets nothing",
    async (delay) => {
      const advert =
        crossSite(`<body style="margin: 0"><button style="width: 400px; height: 200px" onpointerdown="hit('advert')">Ad</button>
      <script>onmessage = () => { for (const end = Date.now() + 500; Date.now() < end; ); setTimeout(() => hit("awake"), 50) }</script>`);
      const remote = new Remote(rig.site);
      const agent = await rig.open(
        `<button id="go">Go</button><iframe id="ad" style="position: absolute; left: 0; top: 300px; width: 400px; height: 200px; border: 0" src="${advert}"></iframe>${remote.script}`,
      );
      await until(async () => (await agent.read()).includes("Ad"));
      await remote.run(`ad.contentWindow.postMessage(0, "*"); setTimeout(() => (ad.style.top = 0), ${delay}); 0`);

      const reply = await agent.click("#go", { timeout_ms: 800 });
      await rig.site.waitFor("awake");
      expect(rig.site.hits("advert")).toEqual([]);
      expect(reply.error?.code).not.toBe("USER_ACTIVE");
    },
  );

  test("a frame that was busy during a click beside it takes a drag straight afterwards", async () => {
    const board = crossSite(`<p style="cursor: grab; user-select: none" onmousedown="held = true">Card</p>
      <p style="cursor: pointer; margin-top: 50px" onmouseup="held && hit('dropped')">Bin</p>
      <script>onmessage = () => { for (const end = Date.now() + 500; Date.now() < end; ); }</script>`);
    const remote = new Remote(rig.site);
    const agent = await rig.open(`<button id="go">Go</button><iframe src="${board}"></iframe>${remote.script}`);
    await until(async () => (await agent.read()).includes("Bin"));
    const drag = { action: "drag", target: agent.ref("clickable", "Card"), to: agent.ref("clickable", "Bin") };
    await remote.run(`frames[0].postMessage(0, "*")`);

    succeeded(await agent.click("#go"));
    succeeded(await agent.act(drag));
    await rig.site.waitFor("dropped");
  });
});

describe("what counts as shown", () => {
  const rig = useRig("cdp");

  test("the facts are those of the view's own instant, though the page changes in its very next task", async () => {
    const agent = await rig.open(
      `<p><b id="price">$1</b> <button>Buy</button></p><script>
      let amount = 1;
      const raise = () => (price.textContent = "$" + ++amount, scheduler.postTask(raise));
      raise();
    </script>`,
      { view: false },
    );
    const [price] = /\$\d+/.exec(await agent.read())!;

    const refusal = await agent.click(agent.ref("button", "Buy"));
    expectRefusal(refusal, "TARGET_CHANGED", "amount");
    expect(refusal.error.details.seen).toBe(price);
  });

  test.each([
    ["expect states it", undefined, { expect: [{ target: "#price", field: "text", equals: "$99.00" }] }],
    ["as_seen is off", undefined, { as_seen: false }],
    ["a read has printed the price alone", { target: "#price" }, {}],
    ["a query has found it", { query: "Total" }, {}],
  ])("a changed price passes once %s", async (_when, read, fields) => {
    const { agent, change, clicks } = await open(rig, OFFER);
    await change(`price.textContent = "$99.00"`);
    if (read) await agent.read(read);

    succeeded(await agent.click("#buy", fields));
    expect(await clicks()).toEqual(["Buy"]);
  });

  test("a condition or a read about something else does not cover a changed price", async () => {
    const { agent, change, clicks } = await open(rig, `<aside>99 reasons</aside>${OFFER}`);
    await change(`price.textContent = "$99.00"`);
    await agent.read({ target: "aside" });

    const unrelated = [
      { target: "#note", field: "value", equals: "" },
      { target: "aside", field: "text", equals: "99 reasons" },
    ];
    expectRefusal(await agent.click("#buy", { expect: unrelated }), "TARGET_CHANGED", "amount");
    expect(await clicks()).toEqual([]);
  });

  test.each([
    [`<li>Lamp <b id="p">19,99 €</b> <button>Buy</button>`, "29,99 €"],
    [`<div><p>USD <span id="p">20</span></p><div><button>Buy</button></div></div>`, "200"],
    [`<div>$19<sup id="p">99</sup> <button>Buy</button></div>`, "49"],
    [`<form onsubmit="return false"><p id="p">£5</p><ul><li><button>Buy</button></ul></form>`, "£50"],
    [`<div><p id="p">Free</p><button>Buy</button></div>`, "$5"],
  ])("the amount in %s is checked", async (html, changed) => {
    const { agent, change, clicks } = await open(rig, html);
    await change(`p.textContent = ${JSON.stringify(changed)}`);

    expectRefusal(await agent.click("button"), "TARGET_CHANGED", "amount");
    expect(await clicks()).toEqual([]);
  });

  test("a row that is recycled again and again is never taken for a ticker", async () => {
    const { agent, change, remote, clicks } = await open(
      rig,
      `<ul><li><span id="who">Order 1001</span> open <button>Cancel</button></ul>`,
    );
    for (const order of [1002, 1003, 1004]) {
      await remote.run("new Promise((done) => setTimeout(done, 320))");
      await change(`who.textContent = "Order ${order}"`);
    }

    expectRefusal(await agent.click("button"), "TARGET_CHANGED", "record");
    expect(await clicks()).toEqual([]);
  });

  test("a list that re-sorts keeps each ref with its record", async () => {
    const { agent, change } = await open(
      rig,
      `${ROWS}<script>onclick = ({ target }) => hit("row", target.closest("tr").dataset.id)</script>`,
    );
    await change(`const [first, second] = document.querySelectorAll("tr"); second.after(first)`);

    succeeded(await agent.click(agent.refs("button")[0]!));
    expect(await rig.site.waitFor("row")).toBe("1");
  });

  test("a sync's changes tell a row whose text is the same but whose id is not", async () => {
    const { agent, change } = await open(rig, ROWS);
    await change(`document.querySelector("tr").dataset.id = "9"`);

    expect(succeeded(await agent.sync()).data.changes).toMatch(/^~ Alice\|\[@e\d+ button Delete\]$/);
  });

  test("what the action's own events change does not count", async () => {
    const { agent, clicks } = await open(
      rig,
      `<ul><li>Ada <button onpointerdown="this.textContent = this.textContent === 'Follow' ? 'Following' : 'Follow'">Follow</button></ul>
       <div role="combobox" tabindex="0" onmousedown="menu.hidden = false; hit('opened')">Size</div>
       <div id="menu" hidden style="position:fixed;inset:0;background:#eee">Small</div>`,
    );

    succeeded(await agent.click(agent.ref("button")));
    succeeded(await agent.click(agent.ref("button")));
    expect(succeeded(await agent.click(agent.ref("combobox"))).data.changes).toContain("Small");
    expect(await clicks()).toEqual(["Following", "Follow"]);
  });

  test.each([
    ["pointermove", { action: "click" }],
    ["keydown", { action: "press", key: "Control+Enter" }],
  ])("what a page does at %s does not excuse a price that changed just before", async (type, fields) => {
    // The price must change between the check and the first event, which only many tries bring about.
    const { agent, change, remote } = await open(
      rig,
      `<div><b id="price">$10</b> <button id="buy">Buy</button></div><script>
        const bought = [];
        buy.addEventListener("${type}", ({ key }) => (key === "Enter" ? bought.push(price.textContent) : buy.classList.toggle("lit")));
        buy.onpointerdown = () => bought.push(price.textContent);
      </script>`,
    );
    await change(`setInterval(() => (price.textContent = price.textContent === "$10" ? "$99" : "$10"), 4)`);
    for (let attempt = 0; attempt < 80; attempt++) {
      const { error } = await agent.act({ target: "#buy", ...fields });
      if (error?.details.effect_state === "unknown") await agent.sync({ view: false });
    }
    expect([...new Set(await remote.run("bought"))]).toEqual(["$10"]);
  });

  test("a selector for the text inside a button is held to the button as shown", async () => {
    const { agent, change } = await open(rig, OFFER.replace(">Buy<", "><span>Buy</span><"));
    await change(`price.textContent = "$99.00"`);
    expectRefusal(await agent.click("#buy span"), "TARGET_CHANGED", "amount");
  });

  test("a label that one step changes is not shown until a reply has told it", async () => {
    const { agent, clicks } = await open(
      rig,
      `<button id="b" onpointerup="setTimeout(() => this.textContent = this.textContent === 'Next' ? 'Pay' : 'Next')">Next</button><input>`,
    );
    const click = { action: "click", target: "#b" };
    expect((await agent.act({ steps: [click, click] })).error?.details).toMatchObject({ reason: "label", step: 1 });
    expectRefusal(await agent.click("#b"), "TARGET_CHANGED", "label");
    await agent.read();
    succeeded(await agent.act({ steps: [click, { action: "fill", target: "input", value: "x" }] }));
    succeeded(await agent.click("#b"));
    expect(await clicks()).toEqual(["Next", "Pay", "Next"]);
  });

  test("an id, a quantity or another amount that equals the new price does not state it", async () => {
    const { agent, change, clicks } = await open(
      rig,
      `<li data-id="12">$<b id="price">10</b> <input value="12"> <i>$12</i> <button>Buy</button></li>`,
    );
    await change(`price.textContent = "12"`);

    for (const condition of [
      { target: "li", field: "attribute", attribute: "data-id", equals: "12" },
      { target: "input", field: "value", equals: "12" },
      { target: "i", field: "text", equals: "$12" },
    ])
      expectRefusal(await agent.click("button", { expect: [condition] }), "TARGET_CHANGED");
    succeeded(await agent.click("button", { expect: [{ target: "#price", field: "text", equals: "12" }] }));
    expect(await clicks()).toEqual(["Buy"]);
  });

  test("a target is waited for, and the checks are repeated meanwhile", async () => {
    const { agent, change, clicks } = await open(
      rig,
      `<button id="a" disabled>Pay</button> <button id="b" hidden>Save</button><button id="c" disabled>Keep</button>`,
    );

    const waiting = agent.click("#a");
    await change("setTimeout(() => (a.disabled = false), 100)");
    succeeded(await waiting);
    expectRefusal(await agent.click("#b", { timeout_ms: 1_500 }), "TARGET_NOT_READY", "hidden");
    const doomed = agent.click("#c");
    await change(`setTimeout(() => { c.textContent = "Delete"; c.disabled = false; }, 100)`);
    expectRefusal(await doomed, "TARGET_CHANGED", "label");
    expect(await clicks()).toEqual(["Pay"]);
  });
});
