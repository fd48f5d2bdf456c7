import { describe, expect, test } from "vitest";
import { PillionError } from "../../src/protocol/errors.ts";
import type { AnyIntent } from "../../src/protocol/kernel.ts";
import { CLICK, useKernel } from "../support/kernel.ts";

const page = useKernel();

const ENTER: AnyIntent = { kind: "press", stroke: { key: "Enter", modifiers: [] } };
const fill = (text: string): AnyIntent => ({ kind: "fill", text });
const GO = "<button id=go type=button>Go</button>";
const TOTAL = "Total <b id=x>$10</b>";
const each = (items: string[], markup: (item: string, index: number) => string) => items.map(markup).join("");
const set = (text: string) => `x.textContent = ${JSON.stringify(text)}`;

let opened = 0;

/** Shows the agent a page. Loading one takes far longer than a check, so most cases replace the body. */
async function show(html: string): Promise<void> {
  if (opened++ % 25 === 0) await page.open("");
  await page.change(`history.replaceState(null, "", "/orders/1?tab=1"); log.length = 0; onclick = () => log.push("click");
    const body = document.createElement("body");
    body.innerHTML = ${JSON.stringify(html)};
    document.body.replaceWith(body)`);
  // This ends the call of the last case, which was armed and never confirmed.
  await page.inOneCall(async () => undefined);
  await page.view();
}

/** The reason for which the check refuses, or `passes`. */
async function verdict(target = "#go", intent: AnyIntent = CLICK, options = {}): Promise<unknown> {
  const outcome = await page.arm(target, intent, options).catch((error: unknown) => error);
  if (!(outcome instanceof Error)) return "passes";
  if (outcome instanceof PillionError && outcome.code === "TARGET_CHANGED") return outcome.facts.reason;
  throw outcome;
}

/** Changes the page several times, each in a task of its own and with no input near it. */
async function keepChanging(code: string): Promise<void> {
  await page.inKernel("void (dom.volatility.noteInput = () => {})");
  for (let n = 1; n <= 3; n++) await page.change(`const n = ${n}; ${code}`);
}

type Case = [name: string, html: string, change: string, expected: string, intent?: AnyIntent];

async function judge([, html, change, expected, intent]: Case): Promise<void> {
  await show(html);
  await page.change(change);
  expect(await verdict("#go", intent)).toBe(expected);
}

const cards = (tag: string, attributes = "") =>
  each(["Ada", "Bob", "Cy"], (name, index) =>
    index === 0
      ? `<${tag} ${attributes}><b id=x>${name}</b> <button id=go>Delete</button></${tag}>`
      : `<${tag} ${attributes}><b id=y${index}>${name}</b> <button>Delete</button></${tag}>`,
  );
const row = (cells: string) => `<table><tr>${cells}<td>${GO}</table>`;
const form = (fields: string) => `<form onsubmit="return false">${fields}<button id=go>Submit</button></form>`;
const TICKS = `<table>${each(["a", "b", "c"], (id) => `<tr><td><input type=checkbox id=${id} ${id === "a" ? "checked" : ""}><td id=${id}Name>Mail ${id}`)}</table>${GO}`;

describe("what an action rests on", () => {
  test.for<Case>([
    ["a div card", cards("div"), set("Zoe"), "record"],
    ["a custom element", cards("user-card"), set("Zoe"), "record"],
    ["another card", cards("div"), `y1.textContent = "Zoe"`, "passes"],
    ["a card's id", cards("div", "data-id=1"), "go.parentNode.dataset.id = 9", "record"],
    ["a list that is sorted", cards("li"), "document.body.append(go.parentNode)", "passes"],
    [
      "a card moved to another column",
      `<ul>${cards("li")}</ul><ul id=done></ul>`,
      "done.append(go.parentNode)",
      "record",
    ],
    ["an icon", `<button id=go><i id=x class="fa fa-save"></i></button>`, `x.className = "fa fa-trash"`, "label"],
    [
      "a button that is there twice",
      `<div><p>Terms apply</p>${GO}</div><p>${TOTAL}</p><div><p>Terms apply</p><button type=button>Go</button></div>`,
      set("$99"),
      "amount",
    ],
    ["a button moved to another row", cards("li"), "y1.after(go)", "record"],
    ["a detail pane", `<section data-id=1><h2 id=x>Ada</h2>${GO}</section>`, set("Bob"), "record"],
    ["a dialog", `<dialog open><p>Delete <b id=x>draft.txt</b>?</p>${GO}</dialog>`, set("thesis.docx"), "content"],
    ["behind a dialog", `<p id=x>Hello</p><dialog open>Sure? ${GO}</dialog>`, set("Bye"), "passes"],
    ["words put into a line", `<p id=x>Delete draft.txt</p>${GO}`, `x.append(" and 40 others")`, "content"],
    ["a chat", "<h2 id=x>Ada</h2><form><input id=go></form>", set("Boss"), "record", ENTER],
    ["a chat, for a fill", "<h2 id=x>Ada</h2><form><input id=go></form>", set("Boss"), "passes", fill("Hi")],
    ["a row around a list of actions", `<table><tr><td id=x>Ada<td><ul><li>${GO}</ul></table>`, set("Zoe"), "record"],
    ["a row of inputs", row("<td><input id=x value=Ada>"), `x.value = "Zoe"`, "record"],
    [
      "the end of a long row",
      row(`<td>${"Re: your order ".repeat(5)}<td id=x>Invoice 1001`),
      set("Invoice 2002"),
      "record",
    ],
    ["a link's address", "<a id=go href=/delete-1>Delete</a>", `go.href = "/delete-2"`, "route"],
    ["the route", GO, `history.pushState(null, "", "#/mail/2")`, "route"],
    ["an address that is tidied up", GO, `history.replaceState(null, "", "/orders/1")`, "passes"],
    ["a parameter of the route", GO, `history.replaceState(null, "", "?tab=2")`, "route"],
    ["a tooltip that is set up late", `<a id=x href=/a>Monday</a> ${GO}`, `x.ariaLabel = "4 January"`, "passes"],
    ["a picture", `<img id=x alt="Red shoe" width=40 height=40> ${GO}`, `x.alt = "Blue hat"`, "content"],
    ["a plain anchor", GO, `history.pushState(null, "", "#notes")`, "passes"],
    ["the heading over a row", `<h2 id=x>Drafts</h2>${cards("li").replace("id=x", "")}`, set("Published"), "record"],
    [
      "a pane swapped by style",
      `<h2 id=x>Ada</h2><h2 id=y hidden>Bob</h2>${GO}`,
      "x.hidden = true; y.hidden = false",
      "record",
    ],
    [
      "a line hidden by a style sheet",
      `<style id=s></style><p id=x>Refundable</p>${GO}`,
      `s.sheet.insertRule("#x { display: none }")`,
      "content",
    ],
    ["a selector for a new node", GO, `go.outerHTML = "<button id=go>Delete</button>"`, "label"],
    ["a menu's button", `<li><b id=x>Ada</b> <button id=go aria-haspopup=menu>More</button>`, set("Zoe"), "passes"],
    ["a hover", cards("li"), set("Zoe"), "passes", { kind: "hover" }],
    ["navigation", `<nav><p id=x>Offers</p></nav>${GO}`, set("Sale"), "passes"],
    ["added text", `<p id=x>Hello</p>${GO}`, `x.insertAdjacentHTML("afterend", "<p>Welcome back</p>")`, "passes"],
    [
      "the same text in new nodes",
      `<div id=x><h2>Ada</h2><p>${TOTAL}</p></div>${GO}`,
      "x.innerHTML = x.innerHTML",
      "passes",
    ],
    [
      "the same text in other pieces",
      `<p id=x>Ship to Ada</p>${GO}`,
      `x.innerHTML = "Ship to <mark>Ad</mark>a"`,
      "passes",
    ],
    [
      "two names that swap",
      `<p>From <b id=x>Ada</b> to <b id=y>Bob</b></p>${GO}`,
      `x.textContent = "Bob"; y.textContent = "Ada"`,
      "content",
    ],
    ["a property in a table", `<table><tr><th>To<td id=x>Ada<tr><th>When<td>Today</table>${GO}`, set("Eve"), "content"],
    ["a field", form("<input id=x value=ada>"), `x.value = "old"`, "value"],
    ["a read-only amount", form(`<input id=x readonly value="$10">`), `x.value = "$990"`, "amount"],
    ["a select", form("<select id=x><option>Monthly<option>Yearly</select>"), "x.selectedIndex = 1", "value"],
    [
      "radio buttons",
      form("<label><input type=radio name=p checked>S</label><label><input type=radio name=p id=x>L</label>"),
      "x.checked = true",
      "value",
    ],
    ["the ticks of a list", TICKS, "b.checked = true", "value"],
    ["a ticked row", TICKS, `aName.textContent = "Contract"`, "content"],
    ["a row that is not ticked", TICKS, `bName.textContent = "Contract"`, "passes"],
    [
      "a row that arrives ticked",
      TICKS,
      `a.closest("tr").insertAdjacentHTML("afterend", "<tr><td><input type=checkbox checked><td>New")`,
      "value",
    ],
    ["the box that a click turns over", "<input type=checkbox id=go>", "go.checked = true", "value"],
  ])("%s", judge);

  test.for([
    [
      "a container",
      `<ul><li><div id=go style="cursor: move" onclick=""><span>Contact</span> <a href=#>Edit</a></div></ul>`,
    ],
    [
      "a map",
      `<div id=go tabindex=0 style="cursor: grab; height: 200px"><a href=# role=button aria-label="Zoom in">+</a> <a href=#>Leaflet</a></div>`,
    ],
  ])("%s on a still page is clicked", async ([, html]) => {
    await show(html!);
    expect(await page.act("#go")).toMatchObject({ delivered: true });
  });

  test("a selector that asks for a row's new name or id finds what it means", async () => {
    await show(cards("li", "data-id=1"));
    await page.change(`${set("Zoe")}; go.parentNode.dataset.id = 9; go.parentNode.title = "User Zoe"`);

    expect(await verdict('[data-id="9"] button')).toBe("passes");
    expect(await verdict('[title="User Zoe"] button')).toBe("passes");
    expect(await verdict('[title^="User"] button')).toBe("record");
  });

  test("a selector by position is refused once another row stands there, until the list is read", async () => {
    await show("<ul id=x><li>keep.txt<li>old1.txt<li>old2.txt</ul>");
    await page.change(`x.insertAdjacentHTML("afterbegin", "<li>new.txt")`);

    expect((await page.refusal(page.arm("li:nth-child(2)"))).facts).toMatchObject({
      seen: "old1.txt",
      actual: "keep.txt",
    });
    expect(await verdict("li:last-child")).toBe("passes");
    await page.view();
    expect(await verdict("li:nth-child(2)")).toBe("passes");
  });
});

describe("amounts", () => {
  test.for<Case>([
    ["in a side column", `<main><form><input>${GO}</form><aside>${TOTAL}</aside></main>`, set("$99"), "amount"],
    ["in a like block", `<main><div>${TOTAL}</div><div>${GO}<p>Terms apply.</p></div></main>`, set("$99"), "amount"],
    ["above a list of actions", `<div>${TOTAL}<ul><li>${GO}<li><a href=#>Cancel</a></ul></div>`, set("$99"), "amount"],
    ["in a summary table", `<table><tr><td>Tea<td>$4<tr><td>Total<td id=x>$10</table>${GO}`, set("$99"), "amount"],
    ["in a live region", `<p role=status>${TOTAL}</p>${GO}`, set("$99"), "amount"],
    [
      "in a list of products",
      `<ul>${each(["x", "y"], (id) => `<li><a href=/${id}>Tea</a> <b id=${id}>$4</b>`)}</ul>${GO}`,
      set("$9"),
      "passes",
    ],
    ["beside a plain link", `<li>Lamp <b id=x>$4</b> <a id=go href=/lamp>Open</a>`, set("$9"), "passes"],
    ["beside a way back", `<form>${TOTAL} <button id=go type=button>Go back</button></form>`, set("$99"), "passes"],
    [
      "beside a link that only leads on",
      `${TOTAL} <a id=go href=# onclick="">Go to settings</a>`,
      set("$99"),
      "passes",
    ],
    ["beside a scripted link", `${TOTAL} <a id=go href=#>Pay now</a>`, set("$99"), "amount"],
    ["revealed", `<p id=x hidden>Fee $5</p>${GO}`, "x.hidden = false", "amount"],
  ])("%s", judge);

  test("that are added count, in any language and notation", async () => {
    const amounts = [
      "5,00 €",
      "CHF 1’200.–",
      "١٢٫٥٠ ر.س.",
      "1 200 руб.",
      "3万円",
      "49 zł",
      "R$ 9,90",
      "12 dollars",
      "₹1,00,000",
      "5,000원",
      "19.99",
    ];
    for (const text of [...amounts, "3 items", "Version 1.2.3", "12.5 MB", "on 04.01.2027"]) {
      await show(`<p id=x>Basket</p>${GO}`);
      await page.change(`x.insertAdjacentHTML("afterend", "<p>${text}</p>")`);
      expect(await verdict(), text).toBe(amounts.includes(text) ? "amount" : "passes");
    }
  });

  test("that leaving a form's field changes refuse its button before the press", async () => {
    await show(form(`<input><p><input id=zip onchange="x.textContent = '$49'"></p><p>${TOTAL}</p>`));
    await page.act("#zip", fill("99501"));
    expect(await verdict()).toBe("amount");
  });

  test("that the press itself changes hold back the click", async () => {
    await show(`<input id=zip onchange="x.textContent = '$49'"> ${TOTAL} ${GO}`);
    await page.act("#zip", fill("99501"));

    expect(await page.act("#go")).toMatchObject({ delivered: false, blocked: { facts: { reason: "amount" } } });
    expect(await page.log()).toEqual([]);
  });

  test("that the reply to a fill has told are shown", async () => {
    await show(`<input id=q oninput="x.textContent = '$20'"><p>${TOTAL}</p>${GO}`);
    expect((await page.act("#q", fill("2"))).changes).toContain("$20");
    expect(await verdict()).toBe("passes");
  });

  test("are never paid blind by words", async () => {
    await show("");
    await page.change(
      `document.body.innerHTML = "<aside><p>Tea $4</p><p>${TOTAL}</p></aside><button>Pay</button><a href=/help>Help</a>"`,
    );
    await page.view({ interactiveOnly: true });
    const conditions = [{ node: { selector: "#x" }, target: "#x", field: "text", equals: "$10" }];

    expect(await verdict('link "Help"')).toBe("passes");
    expect(await verdict('button "Pay"', CLICK, { conditions })).toBe("passes");

    await page.open(`<p>${TOTAL}</p><button>Pay</button><button>Pay $10</button>`);
    const { facts } = await page.refusal(page.arm('button "Pay"'));
    expect(facts).toMatchObject({ reason: "amount", actual: "$10" });
    expect(await verdict('button "Pay $10"')).toBe("passes");
    expect(await verdict('button "Pay"', CLICK, { acceptChanges: facts.change_id })).toBe("passes");
  });
});

describe("what changes by itself", () => {
  const inRow = (text: string) => `<li><i id=x>${text}</i> Ada ${GO}`;
  const inLabel = (before: string, text: string, after = "") =>
    `<button id=go>${before}<i id=x>${text}</i>${after}</button>`;
  const around = (text: string, attributes = "") => `<p id=x ${attributes}>${text}</p>${GO}`;

  test.for<Case>([
    ["a timer", inRow("04:59"), set("04:58"), "passes"],
    ["a clock", around("9:59 PM"), set("10:00 PM"), "passes"],
    ["an appointment", inRow("10:30"), set("10:00"), "record"],
    ["an age", inRow("just now"), set("1 minute ago"), "passes"],
    ["an age in German", inRow("vor 59 Minuten"), set("vor 1 Stunde"), "passes"],
    ["an age in Japanese", inRow("3 分前"), set("4 分前"), "passes"],
    ["another backup's age", inRow("2 days ago"), set("5 months ago"), "record"],
    ["a quantity in a badge", `<li>Tea <i id=x class=badge>2</i> ${GO}`, set("9"), "record"],
    ["a name that gives way to a spinner", around("To Ada"), set("Loading…"), "content"],
    ["a delivery date", around("Arrives in 2 days"), set("Arrives in 9 days"), "content"],
    ["a countdown in a label", inLabel("Go on (", "59", ")"), set("58"), "passes"],
    ["a countdown in seconds", inLabel("Resend in ", "30", " s"), set("27"), "passes"],
    ["the number to be deleted", inLabel("Delete (", "3", ")"), set("40"), "label"],
    ["an unread count", "<a id=go href=#>Go to inbox <i id=x>3</i></a>", set("4"), "passes"],
    ["a toast", around("Copied", "role=alert"), "x.remove()", "passes"],
    ["a spinner", around("Loading…"), set("Here you are"), "passes"],
    ["an autosave label", around("Unsaved changes"), set("All changes saved"), "passes"],
    ["a button that goes", `<button id=x>Undo</button>${GO}`, "x.remove()", "passes"],
  ])("%s", judge);

  test.for<Case>([
    ["a counter", around("0 watching"), `x.textContent = n + " watching"`, "passes"],
    ["a ticker", around("News"), `x.textContent = "Story " + "abcd"[n]`, "passes"],
    [
      "a carousel",
      `<div id=x>${each(["a", "b", "c", "d"], (id, index) => `<p ${index ? "hidden" : ""}>Slide ${id}</p>`)}</div>${GO}`,
      "[...x.children].forEach((p, i) => (p.hidden = i !== n))",
      "passes",
    ],
    ["a price", `${TOTAL} ${GO}`, `x.textContent = "$" + n`, "amount"],
    [
      "a row's number",
      `<ul>${each(["x", "y"], (id) => `<li><i>Ticket</i> <b id=${id}>A-${id}</b> ${id === "x" ? GO : "<button>Go</button>"}`)}</ul>`,
      `x.textContent = "B-" + n`,
      "record",
    ],
    ["the heading of a pane", `<h2 id=x>Ada</h2>${GO}`, `x.textContent = ["", "Bob", "Cy", "Di"][n]`, "record"],
    ["a name that is loaded", around("To Ada"), `x.textContent = ["", "", "Loading…", "To Eve"][n]`, "content"],
    ["a recycled row", cards("li"), `x.textContent = "Order " + n`, "record"],
    ["a label", `<button id=go>Save</button>`, `go.textContent = n % 2 ? "Delete" : "Save"`, "label"],
    [
      "a name in a box that is drawn anew for its counter",
      `<div id=x><p>To Ada</p><p>0 views</p></div>${GO}`,
      `x.innerHTML = "<p>To " + (n < 3 ? "Ada" : "Eve") + "</p><p>" + n + " views</p>"`,
      "content",
    ],
  ])("%s that keeps changing", async ([, html, change, expected]) => {
    opened = 0;
    await show(html);
    await keepChanging(change);
    expect(await verdict()).toBe(expected);
  });

  test("a message that appears on blur, and moves the button", async () => {
    await show(`<input id=q onblur="x.innerHTML = '<p>Looks good</p>'"><div id=x></div><button id=go>Go</button>`);
    await page.act("#q", fill("a"));
    expect(await page.act("#go")).toMatchObject({ delivered: true });
    expect(await page.log()).toEqual(["click"]);
  });

  test("a count of what the agent has typed, that comes late", async () => {
    await show(`<textarea id=note></textarea><p id=x>0 words</p>${GO}`);
    await page.act("#note", fill("one two three"));
    await page.change(set("3 words"));
    expect(await verdict()).toBe("passes");
  });
});

describe("what counts as shown", () => {
  const SHOP = `<div>${TOTAL} ${GO}</div>`;

  test.for([
    ["a whole view", {}, "passes"],
    ["a query for it", { query: "Total" }, "passes"],
    ["a view of the controls", { interactiveOnly: true }, "amount"],
    ["a view of the button", { target: { selector: "#go" } }, "amount"],
    ["a view that is only compared", { undelivered: true }, "amount"],
  ] as const)("after %s", async ([, read, expected]) => {
    await show(SHOP);
    await page.change(set("$99"));
    await page.view(read);
    expect(await verdict()).toBe(expected);
  });

  test("a view whose reply was lost, or has yet to be sent, shows nothing", async () => {
    await show(SHOP);
    await page.change(set("$99"));
    await page.inOneCall(() => page.view(), "lost");
    expect(await verdict()).toBe("amount");
    expect(await page.inOneCall(() => page.view().then(() => verdict()))).toBe("amount");
    expect(await verdict()).toBe("amount");
  });

  test("a line that a view shows to be gone is gone", async () => {
    await show(`<p id=x>Refundable</p>${GO}`);
    await page.change("x.remove()");
    expect(await verdict()).toBe("content");
    await page.view();
    expect(await verdict()).toBe("passes");
  });

  test("a label that the reply to an action has told", async () => {
    await show(`<button id=a onclick="go.textContent = 'Next day'">Day</button> <button id=go>Next week</button>`);
    expect((await page.act("#a")).changes).toContain("Next day");
    expect(await verdict()).toBe("passes");
  });

  test("what the agent has entered", async () => {
    await show(form("<input id=x>"));
    await page.act("#x", fill("ada"));
    await page.change(`x.value = ""`);
    expect((await page.refusal(page.arm("#go"))).facts).toMatchObject({ reason: "value", seen: "ada", actual: "" });
  });

  test("a refusal lists every difference and hides secrets, and its id accepts those alone", async () => {
    await show(`<h2 id=h>Ada</h2><p id=p>Express</p>${TOTAL}<input type=password id=pin value=first> ${GO}`);
    await page.change(`h.textContent = "Bob"; pin.value = "second"; ${set("$99")}`);
    const { facts } = await page.refusal(page.arm("#go"));
    expect(facts.differences).toMatchObject([
      { reason: "record", seen: "Ada", actual: "Bob" },
      { reason: "amount", of: "Total", seen: "$10", actual: "$99" },
      { reason: "value", seen: "‹hidden›", actual: "‹hidden›" },
    ]);

    const accepting = { acceptChanges: String(facts.change_id) };
    await page.change(`p.textContent = "Slow"`);
    expect(await verdict("#go", CLICK, accepting)).toBe("content");
    await page.change(`p.textContent = "Express"`);
    expect(await page.act("#go", CLICK, accepting)).toMatchObject({ delivered: true });
    expect(await verdict()).toBe("passes");
  });
});

describe.for([
  ["its text is replaced", `<p>${TOTAL}</p>${GO}`, "x.textContent = price", "amount"],
  ["its text is rewritten", `<p>${TOTAL}</p>${GO}`, "x.firstChild.data = price", "amount"],
  [
    "its box is drawn anew",
    `<div id=x><p>Total <b>$10</b></p></div>${GO}`,
    `x.innerHTML = "<p>Total <b>" + price + "</b></p>"`,
    "amount",
  ],
  ["it is in the label", "<button id=go>Pay <b id=x>$10</b></button>", "x.textContent = price", "label"],
] as const)("a price that keeps changing, where %s,", ([, html, write, reason]) => {
  const OTHER = "<button id=other role=tab>Details</button>";
  const flipTo = async (...prices: string[]) => {
    for (const price of prices) await page.change(`const price = "${price}"; ${write}`);
  };
  const refusal = async () => (await page.refusal(page.arm("#go"))).facts;
  const from = (seen: string, actual: string) => ({
    reason,
    seen: expect.stringContaining(seen),
    actual: expect.stringContaining(actual),
  });
  async function showAndList(): Promise<void> {
    await show(html + OTHER);
    await flipTo("$99", "$10", "$99");
    expect((await page.act("#other")).changes).toContain("$99");
  }

  test("is bought neither at the figure of the view nor at another that changes have listed", async () => {
    await showAndList();
    expect(await refusal()).toMatchObject(from("$10", "$99"));
    await flipTo("$10");
    expect(await refusal()).toMatchObject(from("$99", "$10"));
    await flipTo("$99", "$10");
    expect(await refusal()).toMatchObject(from("$99", "$10"));
  });

  test("is settled by a read, or by changes that list the figure of the view again", async () => {
    for (const settle of [() => page.view(), () => page.act("#other")]) {
      await showAndList();
      await flipTo("$10");
      await settle();
      expect(await verdict()).toBe("passes");
    }
  });

  test.for(["$10", "$99"])("is settled by accepting %s, for that figure alone", async (price) => {
    await showAndList();
    await flipTo(price);
    const acceptChanges = String((await refusal()).change_id);
    expect(await page.act("#go", CLICK, { acceptChanges })).toMatchObject({ delivered: true });
    expect(await page.act("#go")).toMatchObject({ delivered: true });
    await flipTo("$50");
    expect((await page.act("#other")).changes).toContain("$50");
    expect(await refusal()).toMatchObject(from(price, "$50"));
  });
});

test("a price that keeps changing in another record blocks nothing, whatever changes have listed", async () => {
  await show(`<ul><li>Tea <b>$5</b> ${GO}<li>Gold <b id=x>$10</b> <button>Go</button></ul>`);
  for (const price of ["$99", "$10", "$99"]) await page.change(set(price));
  expect((await page.act("#go")).changes).toContain("$99");
  await page.change(set("$10"));
  expect(await verdict()).toBe("passes");
});

describe("what an earlier step brings about", () => {
  const step = (code: string) => `<button id=a type=button onclick="${code}">First</button>`;
  const RECYCLED = `<div id=l>${each(["Ada", "Bob", "Cy"], (name, index) => `<div><b>${name}</b> <button id=${["a", "go", "z"][index]} onclick="l.lastChild.remove(); l.children[0].firstChild.textContent = 'Bob'; l.children[1].firstChild.textContent = 'Cy'">Delete</button></div>`)}</div>`;

  test.for([
    ["a validation message", `<p id=x>Required</p>${step("x.remove()")}${GO}`, "passes"],
    ["another field's value", `<input id=x>${step("x.value = 'Paris'")}${GO}`, "passes"],
    ["a new amount", `${TOTAL}${step("x.textContent = '$99'")}${GO}`, "amount"],
    ["an added amount", `<p id=x></p>${step("x.textContent = 'Fee $5'")}${GO}`, "amount"],
    ["a new label", `${step("go.textContent = 'Pay'")}${GO}`, "label"],
    ["a new route", `${step("history.pushState(null, '', '/orders/2')")}${GO}`, "route"],
    ["rows that move up", RECYCLED, "record"],
  ])("%s", async ([, html, expected]) => {
    await show(html!);
    expect(await page.inOneCall(() => page.act("#a").then(() => verdict()))).toBe(expected);
  });

  test("a renamed field is filled", async () => {
    await show(`${step("x.textContent = 'Province'")}<label><span id=x>State</span> <input id=go></label>`);
    expect(await page.inOneCall(() => page.act("#a").then(() => verdict("#go", fill("Ontario"))))).toBe("passes");
  });

  test("changes that its reply had no room for block nothing, but a later change of the page's own does", async () => {
    const lines = each([...Array(200).keys()].map(String), (n) => `<p>Old line ${n}</p>`);
    await show(
      `<h2 id=h>Ada</h2>${step("x.innerHTML = x.innerHTML.replaceAll('Old', 'New'); h.innerHTML = h.innerHTML")}${GO}<div id=x>${lines}</div>`,
    );
    await page.act("#a");
    expect(await verdict()).toBe("passes");
    await page.change(`h.textContent = "Bob"`);
    expect(await verdict()).toBe("record");
  });

  test.for([
    ["Saving…", true],
    ["Delete", false],
  ] as const)("a press that turns Save into %s", async ([label, delivered]) => {
    await show(`<button id=go onmousedown="this.textContent = '${label}'">Save</button>`);
    expect(await page.act("#go")).toMatchObject({ delivered });
    expect(await page.log()).toEqual(delivered ? ["click"] : []);
  });
});
