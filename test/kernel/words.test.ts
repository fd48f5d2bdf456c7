import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { MARK } from "../../src/protocol/reading.ts";
import { formatWords, parseWords } from "../../src/protocol/words.ts";
import { CLICK, useKernel } from "../support/kernel.ts";

const page = useKernel();

/** The ids of the nodes that words match. */
function idsOf(target: string, includeHidden = true) {
  const words = JSON.stringify(parseWords(target));
  return page.inKernel(
    `new WordSearch(dom, ${includeHidden}).find(${words}).map(({ element }) => element.id).sort().join()`,
  );
}

async function expectMatches(html: string, cases: Record<string, string>) {
  await page.open(html);
  const found: Record<string, string> = {};
  for (const target of Object.keys(cases)) found[target] = await idsOf(target);
  expect(found).toEqual(cases);
}

const find = (target: string, listNear = false) =>
  page.call("findByWords", { words: parseWords(target)!, includeHidden: true, listNear });

const NAMED = `<style>.add::before { content: "Add" }</style>
  <button id="save">  Sa<b>ve</b> </button><button id="draft">Save draft</button><a id="link" href="#">Save</a>
  <button style="display:none">Save</button><button style="opacity:0">Save</button>
  <label>Email <input id="email"></label><label for="pin"><span>Post code</span></label><input id="pin">
  <span id="l">Due</span><input id="due" type="date" aria-labelledby="l"><input id="q" placeholder="Search…">
  <button id="icon"><svg width="9" height="9"><title>Close</title></svg></button><button id="css" class="add"></button>
  <a id="home" href="#"><img alt="Home" width="9" height="9"></a><input id="submit" type="submit">
  <button id="quote">Say "hi" [now]; ok</button><button id="x">×</button><button id="cafe">Cafe\u0301 İzmir ΟΔΟΣ</button>
  <button id="t11">Table 11</button><div id="card" style="cursor:pointer"><span id="morna">Morna</span></div>
  <label><input id="terms" type="checkbox" style="display:none">Terms</label><h2 id="h">Billing</h2>
  <button id="long" aria-label="${"many words ".repeat(30)}">…</button><button id="liar" aria-label="Delete all">Keep</button>
  <select id="size" aria-label="Size"><option id="small">Small</option></select>
  <button id="bin"><i class="icon-trash"></i></button><div id="menu" role="combobox"><i class="fa-gear">\u2699</i><p hidden>One</p></div>
  <div id="host"><template shadowrootmode="open"><button id="inner"><slot></slot></button></template>Slotted</div>`;

describe("names", () => {
  test("match whole, by every source of a name", () =>
    expectMatches(NAMED, {
      'button "save"': "save",
      'button "SAVE   DRAFT"': "draft",
      'link "Save"': "link",
      '"Save"': "link,save",
      'button "Sav"': "",
      'button "draft"': "",
      'textbox "Email"': "email",
      '"Email"': "email",
      '"Post code"': "pin",
      '"Due"': "due",
      'textbox "Search…"': "q",
      'button "Close"': "icon",
      'button "Add"': "css",
      'link "Home"': "home",
      'button "Submit"': "submit",
      'button "Say \\"hi\\" [now]; ok"': "quote",
      'button "×"': "x",
      'button "café İzmir οδος"': "cafe",
      'button "Table 1 1"': "",
      '"Morna"': "morna",
      'clickable "Morna"': "card",
      'checkbox "Terms"': "terms",
      'heading "Billing"': "h",
      'button "Keep"': "",
      'option "Small"': "small",
      'button "trash bin"': "bin",
      'combobox "gear menu"': "menu",
      'button "Slotted"': "inner",
    }));

  test("every mark of a view can be written as words", async () => {
    await page.open(NAMED);
    const marks = [...(await page.view()).matchAll(MARK)];
    expect(marks.length).toBeGreaterThan(15);
    for (const [, ref, body] of marks) {
      const [role, ...name] = body!.split("; ")[0]!.split(" ");
      const target = formatWords({ role, name: name.join(" ") || (/hint=([^;]*)/.exec(body!)?.[1] ?? "") });
      expect({ target, ...(await find(target)) }).toMatchObject({ target, count: 1, ref: Number(ref) });
    }
  });

  test("a dialog's control comes before the one behind it", () =>
    expectMatches(
      `<button id="row">Delete</button><button id="other">Other</button>
      <dialog id="ask"><button id="sure">Delete</button></dialog><script>ask.showModal()</script>`,
      { 'button "Delete"': "sure", 'button "Other"': "other" },
    ));

  test("the text of a sensitive field confirms no guess", () =>
    expectMatches(
      `<ul><li>One <input type="password" value="swordfish"><button id="a">Go</button></li>
      <li>Two <input value="tuna"><button id="b">Go</button></li></ul>`,
      { '"swordfish"': "", 'button "Go" in "swordfish"': "", 'button "Go" in "tuna"': "b" },
    ));
});

describe("in", () => {
  const open = (id: string) => `<a id="${id}" href="#">Open</a>`;

  test("a record: by whole words, and never its neighbour", () =>
    expectMatches(
      `<style>.actions { position: relative; left: -9999em } tr:hover .actions { position: static }
        .tools { visibility: hidden }</style>
      <section><input value="ORD-7"><p>No results for ORD-8</p><button>Delete</button><table>
        <tr><td><input id="c1" type="checkbox"><td>ORD-1<td>Ada<td>Lovelace<td>${open("a")}
          <div class="actions"><a id="trash" href="#" aria-label="Move ORD-1 to the Trash">Trash</a></div>
        <tr><td><input id="c2" type="checkbox"><td>ORD-10<td>Ada<td>Byron<td>${open("b")}
          <div class="tools"><button id="edit">Edit</button></div>
        <tr><td><td>ORD-1-B<td>東京都の注文<td>$5.99<td>${open("c")}
        <tr><td><td>ORD-2<td>shipped<td><span hidden>ORD-1</span><td>
      </table></section>`,
      {
        'link "Open" in "ORD-1"': "a",
        'link "Open" in "ord-10"': "b",
        'link "Open" in "Ada"': "a,b",
        'link "Open" in "Ada Byron"': "b",
        'link "Open" in "注文"': "c",
        'link "Open" in "$5"': "",
        'link "Open" in "ORD-2"': "",
        'link "Open" in "ORD-7"': "",
        'link "Open" in "ORD-8"': "",
        'button "Delete" in "ORD-1"': "",
        'checkbox in "ORD-10"': "c2",
        '"Ada" in "ORD-2"': "",
        'link "Trash" in "ORD-1"': "trash",
        '"Trash" in "Lovelace"': "trash",
        'button "Edit" in "Byron"': "edit",
        'button "Edit" in "Lovelace"': "",
      },
    ));

  test("records of any tag", () =>
    expectMatches(
      `<section><div>${["A-1", "A-2", "A-3"]
        .map(
          (id, index) => `<div class="row"><div class="cell"><a href="#">${id}</a> new</div><div class="cell">Ada</div>
            <div class="cell">${index > 0 ? `paid ${open(id)}` : ""}${index > 1 ? `<button id="undo">Undo</button>` : ""}</div></div>`,
        )
        .join("")}</div></section>
      <section><div class="order"><a href="#">B-1</a></div><div class="order"><a href="#">B-2</a> <button id="cancel">Cancel</button></div></section>
      <div>${["Tea", "Milk"].map((name) => `<x-card><template shadowrootmode="open"><b><slot></slot></b> <button id="${name}">Buy</button></template>${name}</x-card>`).join("")}</div>
      <div>${["Basic", "Plus"].map((name) => `<x-plan><template shadowrootmode="open"><h3>${name}</h3>${name === "Plus" ? open(name) : ""}</template></x-plan>`).join("")}</div>
      <ul>${["Cat", "Dog"].map((name) => `<li>${name}<ul><li><button id="${name}">Feed</button></li><li><button>Walk</button></li></ul></li>`).join("")}</ul>`,
      {
        'link "Open" in "A-1"': "",
        'link "Open" in "A-2"': "A-2",
        'button "Undo" in "A-1"': "",
        'button "Undo" in "A-2"': "",
        'button "Undo" in "A-3"': "undo",
        'button "Cancel" in "B-1"': "",
        'button "Cancel" in "B-2"': "cancel",
        'button "Buy" in "Milk"': "Milk",
        'link "Open" in "Basic"': "",
        'link "Open" in "Plus"': "Plus",
        'button "Feed" in "Dog"': "Dog",
      },
    ));

  test("nested records", () =>
    expectMatches(
      `<ul><li>Folder <button id="folder">Delete</button><ul><li>a.txt</li><li>b.txt <button id="b">Delete</button></li></ul></li>
        <li>Empty <ul><li>c.txt <button id="c">Delete</button></li><li>d.txt</li></ul></li></ul>
      <article><h3>First</h3><ul><li>urgent</li><li>new</li></ul>${open("first")}</article>
      <article><h3>Second</h3><ul><li>old</li><li>new</li></ul>${open("second")}</article>`,
      {
        'button "Delete" in "Folder"': "folder",
        'button "Delete" in "b.txt"': "b",
        'button "Delete" in "a.txt"': "",
        'button "Delete" in "Empty"': "",
        'link "Open" in "urgent"': "first",
        'link "Open" in "Second"': "second",
      },
    ));

  test("groups, headings and dialogs", () =>
    expectMatches(
      `<fieldset><legend>Billing</legend><label>City <input id="billing"></label></fieldset>
      <div role="group" aria-label="Shipping"><label>City <input id="shipping"></label></div>
      <div><h2>Profile</h2><p>Ada</p>${open("profile")}<h2>Plan</h2><p>Free</p><h2>Team</h2>${open("team")}</div>
      <main><div class="one"><b>Left</b></div><aside><b>Right</b> ${open("right")}</aside></main>
      <div><div class="a">Cats</div><p class="b">Dogs ${open("dogs")}</p></div>
      <div role="dialog"><header>Really quit? <button>×</button></header><footer><button id="ok">OK</button></footer></div>
      <button>OK</button>`,
      {
        'textbox "City" in "Billing"': "billing",
        'textbox "City" in "Shipping"': "shipping",
        'link "Open" in "Profile"': "profile",
        'link "Open" in "Plan"': "",
        'link "Open" in "Team"': "team",
        'link "Open" in "Left"': "",
        'link "Open" in "Right"': "right",
        'link "Open" in "Cats"': "",
        'link "Open" in "Dogs"': "dogs",
        'button "OK" in "Really quit?"': "ok",
      },
    ));
});

test("in any list, words name the control of their own record or nothing", async () => {
  const layouts: [string, (cells: string[]) => string, string][] = [
    ["<table>", (cells) => `<tr><td>${cells.join("<td>")}</tr>`, "</table>"],
    ["<ul>", (cells) => `<li>${cells.join(" ")}</li>`, "</ul>"],
    [
      "<section>",
      (cells) => `<div class="row">${cells.map((cell) => `<div class="cell">${cell}</div>`).join("")}</div>`,
      "</section>",
    ],
    ["<form>", (cells) => `<div>${cells.map((cell) => `<div>${cell}</div>`).join("")}</div>`, "</form>"],
    ["<div>", ([id, ...rest]) => `<div class="card"><h3>${id}</h3><p>${rest.join("</p><p>")}</p></div>`, "</div>"],
    ["<section>", (cells) => `<p>${cells.join(" ")}</p>`, "</section>"],
  ];
  const list = fc.record({
    layout: fc.constantFrom(...layouts),
    linked: fc.boolean(),
    buttons: fc.array(fc.boolean(), { minLength: 2, maxLength: 4 }),
  });
  await page.open("");
  const wrong = [];
  for (const {
    layout: [start, row, end],
    linked,
    buttons,
  } of fc.sample(list, { seed: 3, numRuns: 60 })) {
    const name = (index: number) => `A-${"1".repeat(index + 1)}`;
    const cells = (has: boolean, index: number) => [
      linked ? `<a href="#">${name(index)}</a>` : name(index),
      "Ada",
      has ? `<button id="b${index}">Cancel</button>` : "Shipped",
    ];
    const html = start + buttons.map((has, index) => row(cells(has, index))).join("") + end;
    await page.change(`document.body.innerHTML = ${JSON.stringify(html)}`);
    for (const [index, has] of buttons.entries()) {
      const found = await idsOf(`button "Cancel" in "${name(index)}"`);
      if (found !== (has ? `b${index}` : "")) wrong.push(`${name(index)} gave "${found}" in ${html}`);
    }
  }
  expect(wrong).toEqual([]);
});

describe("refusals", () => {
  const ROWS = `<ul>${["Ada", "Bob"].map((who) => `<li>${"Same start. ".repeat(12)}${who} <button>Delete</button></li>`).join("")}</ul>`;

  test("list candidates by what tells them apart", async () => {
    await page.open(ROWS);
    const { code, facts } = await page.refusal(page.arm('button "Delete"'));
    expect(code).toBe("TARGET_AMBIGUOUS");
    expect(facts.candidates).toEqual([
      expect.stringMatching(/^\[@e\d+ button Delete\] in: .*Ada/),
      expect.stringMatching(/^\[@e\d+ button Delete\] in: .*Bob/),
    ]);
  });

  test.each([
    ['link "Save draft"', /button Save draft/],
    ['button "Save it"', /button Save draft/],
    ['button "Remove" in "Bob"', /button Delete\] in: Same start/],
  ])("list what is near %s", async (target, near) => {
    await page.open(`${ROWS}<button>Save draft</button>`);
    expect(await find(target, true)).toMatchObject({ count: 0, near: [expect.stringMatching(near)] });
  });
});

describe("the guard", () => {
  const PAGE = `<ul><li><span id="who">Ada</span> <button id="go" onclick="log.push('clicked')">Save</button></li>
    <li><span>Bob</span> <button>Save</button></li></ul>`;
  const arm = () => page.arm('button "Save" in "Ada"', CLICK, { asSeen: false });

  test.each([
    ["label", `go.textContent = "Sell"`],
    ["record", `who.textContent = "Eve"`],
    ["label", `go.onpointerover = () => { go.textContent = "Sell" }`],
  ])("holds the words: %s after %s", async (reason, change) => {
    await page.open(PAGE);
    const armed = await arm();
    await page.change(change);
    expect(await page.send(armed)).toMatchObject({ blocked: { code: "TARGET_CHANGED", facts: { reason } } });
    expect(await page.log()).toEqual([]);
  });

  test.each([`who.outerHTML = "<span>Ada</span>"`, `go.onmousedown = () => { go.textContent = "Saving" }`])(
    "lets the click through after %s",
    async (change) => {
      await page.open(PAGE);
      const armed = await arm();
      await page.change(change);
      await page.send(armed);
      expect(await page.log()).toEqual(["clicked"]);
    },
  );
});
