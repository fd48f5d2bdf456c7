import { describe, expect, test } from "vitest";
import { expectRefusal, Remote, succeeded, until, useRig } from "../support/index.ts";

const rig = useRig("cdp");

async function open(html: string, fields = {}) {
  const remote = new Remote(rig.site);
  const log = `<script>const log = []; onclick = ({ target }) => log.push(target.id); onkeydown = ({ key }) => log.push(key);</script>`;
  const agent = await rig.open(html + log + remote.script, fields);
  return { agent, change: (code: string) => remote.run(`${code}; 0`), received: () => remote.run("log") };
}

const PAGE = `<section id="cart"><p id="note"> In stock </p><button id="go" data-sku="7">Go</button><input type="checkbox" id="box"></section>
  <aside id="news">Calm</aside><input id="pin" type="password" value="hunter2!">`;

describe("expect", () => {
  test.each([
    [{ target: "#note", field: "text", equals: "In stock" }, " In stock "],
    [{ target: "#box", field: "checked", equals: true }, false],
    [{ target: "#go", field: "attribute", attribute: "data-sku", equals: null }, "7"],
    [{ target: "#note", field: "exists", equals: false }, true],
    [{ target: "#nothing", field: "text", equals: "" }, null],
  ])("%o fails, literally", async (condition, actual) => {
    const { agent, received } = await open(PAGE);

    const refusal = await agent.click("#go", { expect: [condition] });
    expectRefusal(refusal, "PRECONDITION_FAILED");
    expect(refusal.error.details).toMatchObject({
      target: condition.target,
      field: condition.field,
      expected: condition.equals,
      actual,
    });
    expect(await received()).toEqual([]);
  });

  test("a mismatch on a sensitive field hides both values", async () => {
    const { agent } = await open(PAGE);

    const refusal = await agent.click("#go", { expect: [{ target: "#pin", field: "value", equals: "a-guess" }] });
    expectRefusal(refusal, "PRECONDITION_FAILED");
    expect(JSON.stringify(refusal)).not.toMatch(/hunter2|a-guess/);
  });

  test("a condition on the very box that is clicked holds until the press", async () => {
    const { agent, received } = await open(PAGE);

    succeeded(await agent.click("#box", { expect: [{ target: "#box", field: "checked", equals: false }] }));
    expect(await received()).toEqual(["box"]);
  });

  test("a condition in another frame is checked", async () => {
    const inner = rig.site.crossOriginPage(`<input type="checkbox" aria-label="Agreed">`);
    const { agent, received } = await open(`${PAGE}<iframe src="${inner}"></iframe>`);
    await until(async () => (await agent.read()).includes("Agreed"));

    const condition = { target: agent.ref("checkbox", "Agreed"), field: "checked" };
    expectRefusal(await agent.click("#go", { expect: [{ ...condition, equals: true }] }), "PRECONDITION_FAILED");
    succeeded(await agent.click("#go", { expect: [{ ...condition, equals: false }] }));
    expect(await received()).toEqual(["go"]);
  });
});

describe("contexts", () => {
  test("no layer fills one in", async () => {
    const { agent, received } = await open(PAGE);

    expectRefusal(await agent.click("#go", { context_id: undefined }), "CONTEXT_REQUIRED");
    expectRefusal(await agent.click("#go", { context_id: "made-up" }), "CONTEXT_REQUIRED");
    expectRefusal(await agent.goto(agent.url, { context_id: undefined }), "CONTEXT_REQUIRED");
    expect(await received()).toEqual([]);
  });

  test("a frame that rotates takes only its own refs, until the agent has acted in it", async () => {
    const advert = rig.site.crossOriginPage(`<button>Win</button><script>hit("advert")</script>`);
    const { agent, change } = await open(`${PAGE}<iframe id="ad" src="${advert}"></iframe>`);
    const rotate = async (nth: number) => {
      await change(`ad.src += "#"; ad.replaceWith(ad.cloneNode())`);
      await rig.site.waitFor("advert", nth);
    };
    await until(async () => (await agent.read()).includes("Win"));
    const first = agent.ref("button", "Win");

    await rotate(2);
    expectRefusal(await agent.click(first), "TARGET_MISSING");
    succeeded(await agent.click("#go"));
    await until(async () => (await agent.read()).includes("Win"));
    succeeded(await agent.click(agent.ref("button", "Win")));
    await rotate(3);
    expectRefusal(await agent.click("#go"), "CONTEXT_REVOKED", "document_changed");
  });

  test("a policy, once chosen, stays", async () => {
    const { agent } = await open(PAGE);

    expect(agent.started.data.control_policy).toBe("target");
    expectRefusal(await agent.sync({ policy: "strict" }), "INVALID_ARGUMENT", "policy");
    expectRefusal(await agent.click("#go", { depends_on: ["#cart"] }), "INVALID_ARGUMENT", "depends_on");
  });
});

describe("strict", () => {
  const STRICT = { policy: "strict" };

  test("a context is good for one action", async () => {
    const { agent, received } = await open(PAGE, STRICT);

    succeeded(await agent.click("#go"));
    expectRefusal(await agent.click("#go"), "CONTEXT_REVOKED", "spent");
    await agent.sync();
    expectRefusal(
      await agent.act({
        steps: [
          { action: "click", target: "#go" },
          { action: "click", target: "#go" },
        ],
      }),
      "INVALID_ARGUMENT",
      "steps",
    );
    succeeded(await agent.click("#box"));
    expect(await received()).toEqual(["go", "box"]);
  });

  test("any change of content refuses, unless depends_on leaves it out; styling is no change", async () => {
    const { agent, change, received } = await open(PAGE, STRICT);
    await change(`news.textContent = "Storm"; cart.style.margin = "40px"; go.style.color = "red"`);

    const refusal = await agent.click("#go");
    expectRefusal(refusal, "OBSERVATION_CHANGED");
    expect(refusal.error.details.changed).toEqual(["- Calm", "+ Storm"]);
    await agent.read();
    expectRefusal(await agent.click("#go", { depends_on: ["#news"] }), "OBSERVATION_CHANGED");
    expectRefusal(await agent.click("#go", { ignore_volatile: true }), "INVALID_ARGUMENT");
    succeeded(await agent.click("#go", { depends_on: ["#cart"] }));
    expect(await received()).toEqual(["go"]);
  });

  test("a value that changes without a mutation is a change", async () => {
    const { agent, change } = await open(PAGE, STRICT);
    await change(`pin.value = "another!"`);

    const refusal = await agent.click("#go");
    expectRefusal(refusal, "OBSERVATION_CHANGED");
    expect(JSON.stringify(refusal)).not.toMatch(/hunter2|another/);
  });

  test("a node that came after the sync cannot be the target", async () => {
    const { agent, change, received } = await open(PAGE, STRICT);
    await change(`news.insertAdjacentHTML("beforeend", "<button id=late>Late</button>")`);

    expectRefusal(await agent.click("#late", { depends_on: ["#cart"] }), "TARGET_MISSING", "not_observed");
    expect(await received()).toEqual([]);
  });
});

describe("keys without a target", () => {
  const press = { action: "press", key: "Escape" };

  test("need the sync's observation, which is good once and which reads do not replace", async () => {
    const { agent, change, received } = await open(PAGE);
    const observed = () => ({ ...press, observation_id: agent.observationId });

    expectRefusal(await agent.act(press), "OBSERVATION_REQUIRED");
    succeeded(await agent.act(observed()));
    expectRefusal(await agent.act(observed()), "OBSERVATION_REQUIRED");
    await agent.sync();
    await change(`news.textContent = "Storm"`);
    await agent.read();
    expectRefusal(await agent.act(observed()), "OBSERVATION_CHANGED");
    await agent.sync();
    await change("go.focus()");
    expectRefusal(await agent.act(observed()), "OBSERVATION_CHANGED");
    expect(await received()).toEqual(["Escape"]);
  });

  test("a node that changes by itself is listed, and only it can be waived", async () => {
    const { agent, change, received } = await open(
      `${PAGE}<p id="count">0</p><script>setInterval(() => count.textContent++, 10)</script>`,
    );
    const waived = () => agent.act({ ...press, observation_id: agent.observationId, ignore_volatile: true });

    const { volatile } = await until(async () => {
      const { data } = await agent.sync();
      return data.volatile && data;
    });
    expect(volatile).toEqual([expect.stringMatching(/^\[@e\d+ \w+ \d+\]$/)]);
    await change("count.textContent = -1");
    expectRefusal(await agent.act({ ...press, observation_id: agent.observationId }), "OBSERVATION_CHANGED");
    succeeded(await waived());
    await agent.sync();
    await change(`news.textContent = "Storm"`);
    expectRefusal(await waived(), "OBSERVATION_CHANGED");
    expect(await received()).toEqual(["Escape"]);
  });

  test("on a large page, a change far from the view is found", async () => {
    const { agent, change, received } = await open(`${"<p>Line <b>bold</b></p>".repeat(2000)}<p id="far">Calm</p>`);
    await change(`far.textContent = "Storm"`);

    expectRefusal(await agent.act({ ...press, observation_id: agent.observationId }), "OBSERVATION_CHANGED");
    await agent.sync();
    await change(`far.style.color = "red"`);
    succeeded(await agent.act({ ...press, observation_id: agent.observationId }));
    expect(await received()).toEqual(["Escape"]);
  });
});

describe("steps", () => {
  test("stop at the first failure, which is then no longer `none`", async () => {
    const { agent, received } = await open(PAGE);

    const reply = await agent.act({
      steps: ["#go", "#nothing", "#box"].map((target) => ({ action: "click", target })),
    });
    expectRefusal(reply, "TARGET_MISSING", "no_match", "committed");
    expect(reply.error.retryable).toBe(false);
    expect(reply.data.steps).toMatchObject([{ action: "click" }, { status: "failed" }, { status: "skipped" }]);
    expect(await received()).toEqual(["go"]);
  });

  test("stop at a navigation, and hand over the new page", async () => {
    const next = rig.site.page(`<button onclick="hit('next')">Go</button>`);
    const { agent } = await open(`<a href="${next}">On</a>`);

    const reply = await agent.act({
      steps: [
        { action: "click", target: "a" },
        { action: "click", target: "button" },
      ],
    });
    expectRefusal(reply, "CONTEXT_REVOKED", "document_changed", "committed");
    expect(reply.data.sync.view).toContain("button Go");
    expect(rig.site.hits("next")).toEqual([]);
  });
});
