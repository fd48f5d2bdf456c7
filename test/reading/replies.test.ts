import { expect, test } from "vitest";
import { expectRefusal, succeeded, useRig } from "../support/index.ts";

const rig = useRig("extension");

const withoutRefs = (view: string) => view.replace(/@e\d+ /g, "");

test("a reply holds the suggestions that a page fetches after a pause", async () => {
  const cities = rig.site.route("/cities", () => "Oslo");
  const agent = await rig.open(`<input aria-label="City" id="city"><ul id="list"></ul><script>
    city.oninput = () => {
      list.innerHTML = "<li>Searching";
      fetch("${cities}");
      setTimeout(async () => (list.innerHTML = "<li>" + (await (await fetch("${cities}")).text())), 200);
    }</script>`);

  const { changes } = succeeded(await agent.fill(agent.ref("textbox"), "Os")).data;

  expect(withoutRefs(changes)).toBe(`~ [textbox City; value="Os"]\n+ - Oslo`);
});

test("a failed call has the changes too, and those of a refusal let no blind retry pass", async () => {
  const agent =
    await rig.open(`<input aria-label="Age" oninput="value = ''; why.textContent = 'Digits only'"><p id="why"></p>
    <p id="total">Total $5</p><button onclick="hit('paid')">Pay</button>`);

  const failed = await agent.fill(agent.ref("textbox"), "ten");
  expect(failed.error.details.reason).toBe("value_not_kept");
  expect(failed.data.changes).toContain("+ Digits only");

  await (await rig.tabOf(agent)).evaluate(`total.textContent = "Total $9"`);
  expect((await agent.click("#absent")).data.changes).toBe("~ Total $9");
  expectRefusal(await agent.click(agent.ref("button", "Pay")), "TARGET_CHANGED");
});

test("without a view, the alerts and errors of the next page still come", async () => {
  const next = rig.site.page(`<div class="notice notice-error"><p>That name is taken.</p></div><p>Prose</p>
    <input aria-label="Name" aria-invalid="true"><p role="alert" hidden>Old</p><button class="btn-danger">Delete</button>`);
  const agent = await rig.open(`<a href="${next}">Save</a>`);

  const { sync } = succeeded(await agent.click(agent.ref("link"), { view: false })).data;

  expect(sync.view).toBeUndefined();
  expect(withoutRefs(sync.alerts)).toBe("That name is taken.\n[textbox Name; invalid]");
});

test("an application that is still starting is waited for, or said to be", async () => {
  const shell = (ms: number) =>
    rig.site.page(
      `<div id="root"></div><script>setTimeout(() => (root.innerHTML = "<button>Start</button>"), ${ms})</script>`,
    );
  const agent = await rig.open(shell(400));
  expect(withoutRefs(agent.view)).toBe("[button Start]");

  const early = succeeded(await agent.goto(shell(60_000), { wait_until: "load" }));
  expect(early.warnings).toEqual([expect.stringContaining("may still be starting")]);
});

test("a menu that the last page also had is folded, and stays within reach", async () => {
  const links = (names: string[]) =>
    names.map((name) => `<li><a href="#" onclick="hit('${name}')">${name}</a>`).join("");
  const rows = links(["One", "Two", "Three", "Four"]);
  const pageWith = (extra: string[]) =>
    rig.site.page(`<div><ul>${links(["Posts", "Media", ...extra, "Users", "Tools"])}</ul>
      <p role="alert"><a href="#">Renew</a></p></div><main><ul>${rows}</ul></main>`);
  const agent = await rig.open(pageWith([]));

  succeeded(await agent.goto(pageWith(["Library"])));

  expect(withoutRefs(agent.view).split("\n")).toEqual([
    "(as on the last page:) 4 controls such as Posts, Media, Users; use words or query",
    ...["- [link Library]", "[link Renew]", "- [link One]", "- [link Two]", "- [link Three]", "- [link Four]"],
  ]);
  expect(succeeded(await agent.sync()).data.changes).toBe("");
  succeeded(await agent.goto(pageWith([])));
  expect(agent.view).not.toContain("Tools");
  succeeded(await agent.click('link "Tools"'));
  await rig.site.waitFor("Tools");
  expect(await agent.read({ query: "Media" })).toContain("link Media");

  const look = { action: "read", interactive_only: true };
  const { steps } = (await agent.act({ steps: [{ action: "goto", url: pageWith([]) }, look] })).data;
  expect(steps[1].view).toMatch(/^\(as on the last page:\) 4 controls/);
  expect(await agent.read()).toContain("link Tools");
});
