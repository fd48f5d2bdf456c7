import { readFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "vitest";
import { succeeded, useRig } from "../support/index.ts";
import type { Fields } from "../support/json.ts";
import { Directory, layout, member, PARTS, type Parts, put } from "./directory.ts";

/** One flow, saved from a session on the original page, against changes of that page. A model labelled the changes. */

const fee = (amount: string) => `<p>Yearly fee <b>${amount}</b></p>`;
const ORIGINAL: Parts = { ...PARTS, fee: fee("$49.00") };
const changed = (parts: Partial<Parts>) => layout({ ...ORIGINAL, ...parts });
const original = changed({});
const later = (code: string) => `<script>setTimeout(() => { ${code} }, 150)</script>`;
const wrong = (name: string) => `<button type="button" onclick="hit('wrong')">${name}</button>`;
const SIGN_IN = `<h1>Sign in</h1><form action="/hit/wrong"><label>Email <input></label><button>Sign in</button></form>`;

const SAME_MEANING: Record<string, string> = {
  "new wrappers": `<main><div><section>${original.replace(/<p>(.*?)<\/p>/g, "<div><div><span>$1</span></div></div>")}</section></div></main>`,
  "new classes": original.replace(/<(input|button|select|p)\b/g, '<$1 class="css-1x9z3"'),
  "new ids": original.replace(/(id|for)="/g, '$1="r7-'),
  "no ids": original.replace(/ id="(name|role|add)"/g, ""),
  "another order": changed({ name: ORIGINAL.role, role: ORIGINAL.name }),
  "the button first": changed({ name: ORIGINAL.submit + ORIGINAL.name, submit: "" }),
  "a banner": changed({ banner: `<div role="region">We use cookies. ${wrong("Accept")}</div>` }),
  "a fixed header": changed({
    banner: `<header style="position:fixed;top:0;height:60px;width:100%;background:#eee">Club</header><div style="height:1500px"></div>`,
  }),
  "an offer in the site's header": changed({ banner: "<header>Gift cards from $5.00</header>" }),
  "a navigation bar": changed({
    banner: `<nav><a href="/hit/wrong">Name</a> <a href="/hit/wrong">Add member</a></nav>`,
  }),
  "another heading": changed({ heading: "<h2>Enrol somebody</h2>" }),
  "a new optional field": changed({ email: `${ORIGINAL.email}<p><label>Nickname <input></label>` }),
  "labels by aria-label": changed({ name: `<input name="name" aria-label="Name">` }),
  "labels by placeholder": changed({ email: `<input name="email" placeholder="Email">` }),
  "other letter case": changed({ submit: "<button>ADD  MEMBER</button>" }),
  "an input for a button": changed({ submit: `<input type="submit" value="Add member">` }),
  "an icon in the button": changed({
    submit: `<button><svg width="9" height="9" aria-hidden="true"></svg><span>Add</span> member</button>`,
  }),
  "more options, in another order": changed({
    role: ORIGINAL.role.replace("<option>Reader<option>Editor", "<option>Editor in chief<option>Guest<option>Editor"),
  }),
  "a table for a layout": changed({ fee: "<table><tr><th>Yearly fee</th><td>$49.00</td></tr></table>" }),
  "a form that comes late": `<div id="app"></div>${later(`app.innerHTML = ${JSON.stringify(original)}`)}`,
  "a button that is enabled late": changed({
    submit: `<button id="add" disabled>Add member</button>`,
    script: later("add.disabled = false"),
  }),
  "a form in a dialog": `<dialog id="box">${original}</dialog>${wrong("Add member")}<script>box.showModal()</script>`,
  "a form in a shadow root": `<div><template shadowrootmode="open">${original}</template></div>`,
  "a ticking clock": changed({
    script: `<p id="clock"></p><script>setInterval(() => (clock.textContent = new Date().toLocaleTimeString()), 20)</script>`,
  }),
};

const OTHER_MEANING: Record<string, string> = {
  "a renamed button": changed({ submit: "<button>Add member and charge</button>" }),
  "another button with the old id": changed({ submit: `<button id="add">Delete member</button>` }),
  "a twin button": changed({ submit: wrong("Add member") + ORIGINAL.submit }),
  "a twin field": changed({ name: `<label>Name <input name="referrer"></label>${ORIGINAL.name}` }),
  "a twin form": original + original,
  "a renamed field": changed({ email: ORIGINAL.email.replace(">Email<", ">Sponsor<") }),
  "another price": changed({ fee: fee("$94.00") }),
  "another currency": changed({ fee: fee("€49.00") }),
  "a price that changes as the form is filled": changed({
    script: `<script>email.oninput = () => (document.querySelector("b").textContent = "$94.00")</script>`,
  }),
  "a new, larger charge": changed({ fee: `${ORIGINAL.fee}<p>Joining fee <b>$120.00</b></p>` }),
  "a new, smaller charge": changed({ fee: `${ORIGINAL.fee}<p>Card fee <b>$2.50</b></p>` }),
  "the old price for something else": changed({ fee: `${fee("$94.00")}<p>You save <b>$49.00</b></p>` }),
  "a missing option": changed({ role: ORIGINAL.role.replace("Editor", "Editor in chief") }),
  "a disabled button": changed({ submit: "<button disabled>Add member</button>" }),
  "a dialog over the form": changed({
    script: `<dialog id="box">New terms ${wrong("Agree")}</dialog><script>box.showModal()</script>`,
  }),
  "a new required field": changed({ email: `${ORIGINAL.email}<label>Age <input required></label>` }),
  "a new question on sending": changed({
    script: `<script>document.forms[0].onsubmit = () => confirm("Also delete the others?")</script>`,
  }),
  "an expired login": SIGN_IN,
};

const REFUSALS: Record<string, (name: string) => { status?: number; html: string }> = {
  "a validation error": (name) => ({ html: changed({ banner: `<p role="alert">${name} is taken</p>` }) }),
  "a login that expires on sending": () => ({ html: SIGN_IN }),
  "an error page": () => ({ status: 500, html: "<h1>Sorry</h1>" }),
};

describe.runIf(process.env.PILLION_EVERY_LINK)("a page that has changed", () => {
  const rig = useRig("extension");
  let directory: Directory;
  let flow: Fields;
  let runs = 0;

  beforeAll(async () => {
    directory = new Directory(rig.site);
    directory.form = () => original;
    const agent = await rig.open(directory.url);
    const { name, email, role } = member("Ada");
    succeeded(await agent.fill(agent.ref("textbox", "Name"), name));
    succeeded(await agent.fill(agent.ref("textbox", "Email"), email));
    succeeded(await agent.act({ action: "select", target: agent.ref("combobox", "Role"), value: role }));
    succeeded(await agent.click(agent.ref("button", "Add member")));
    flow = JSON.parse(
      readFileSync(succeeded(await agent.call("browser_flow", { action: "save", name: "drift" })).data.path, "utf8"),
    );
  });

  /** Where nothing is to be found, a short limit spares the wait. */
  async function run(page: string, timeout_ms?: number, refuse?: Directory["refuse"]) {
    Object.assign(directory, { members: [], form: () => page, refuse: refuse ?? (() => undefined) });
    const params = member(`Member${++runs}`);
    const agent = await rig.open("about:blank");
    const reply = await agent.call("browser_flow", {
      action: "run",
      flow: put(rig, "drift.json", { ...flow, timeout_ms }),
      params,
    });
    expect(rig.site.hits("wrong")).toEqual([]);
    return { ...reply, params };
  }

  test.each(Object.keys(SAME_MEANING))("with %s completes", async (change) => {
    const { error, params } = await run(SAME_MEANING[change]!);

    expect(error).toBeUndefined();
    expect(directory.members).toEqual([params]);
  });

  test.each(Object.keys(OTHER_MEANING))("with %s stops, and nothing is saved", async (change) => {
    const { data, error } = await run(OTHER_MEANING[change]!, 400);

    expect([directory.members, data.done]).toEqual([[], 0]);
    expect(error.details.step, error.message).toBeGreaterThanOrEqual(/\b(?:field|form|login)$/.test(change) ? 1 : 3);
    expect(data.remaining.length).toBeGreaterThan(0);
    expect(data.sync.view ?? data.sync.dialog).toBeTruthy();
  });

  test.each(Object.keys(REFUSALS))("with %s is not done", async (change) => {
    const { data } = await run(original, 400, ({ name }) => REFUSALS[change]!(String(name)));

    expect(data).toMatchObject({ done: 0, unknown: 1 });
  });

  test("an amount that was entered is held to its parameter", async () => {
    const page = (surcharge: number) =>
      rig.site.route(
        "/gift",
        () =>
          `<form action="/hit/gift" method="post"><label>Gift <input name="gift" oninput="total.textContent = '$' + (+value + ${surcharge}).toFixed(2)"></label><p>Total <b id="total"></b></p><button>Give</button></form>`,
      );
    const agent = await rig.open(page(0));
    succeeded(await agent.fill("input", "20.00"));
    succeeded(await agent.click(agent.ref("button", "Give")));
    succeeded(await agent.call("browser_flow", { action: "save", name: "gift" }));
    const give = (gift: string) => agent.call("browser_flow", { action: "run", flow: "gift", params: { gift } });

    succeeded(await give("35.50"));
    page(3);
    expect((await give("10.00")).data).toMatchObject({ failed: 1 });
    expect(rig.site.hits("gift")).toEqual([{ gift: "20.00" }, { gift: "35.50" }]);
  });
});
