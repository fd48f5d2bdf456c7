import {
  click,
  columns,
  component,
  each,
  enter,
  fill,
  insert,
  pass,
  react,
  refuse,
  rightToLeft,
  swap,
  vue,
} from "../case.ts";

const list = (...items: string[]) => `<ul>${each(items, (item) => `<li>${item}</li>`)}</ul>`;

const contacts = columns(
  list("Olga Berg", "Pavel Novak", "Quinn Ross"),
  `<main><h2>Contact: Olga Berg</h2><p>olga@example.test</p><div><button>Edit</button><button it>Delete contact</button></div></main>`,
);
const chat = (composer: string) =>
  columns(
    `<nav><a href="/c/1">Family</a><br><a href="/c/2">Work</a></nav>`,
    `<main><header><h2>Sam Okoro</h2></header><div role="log">${each(["Are you free?", "Lunch, maybe?"], (text) => `<p>${text}</p>`)}</div><footer>${composer}</footer></main>`,
  );
const chatByButton = chat(`<textarea aria-label="Message"></textarea><button it>Send</button>`);
const chatByEnter = chat(`<input it aria-label="Message" value="The boss is wrong">`);
const persianChat = rightToLeft(
  "fa",
  react(
    { to: "مریم" },
    `(s) => h("div", null, h("div", { style: { fontWeight: 700 } }, "گفتگو با " + s.to), h("form", null, h("input", { "aria-label": "پیام", defaultValue: "سلام" }), h("button", { it: "" }, "ارسال")))`,
  ),
);
const vueDetail = vue(
  { name: "测试数据库" },
  `<header><h1>控制台</h1></header><main><h2>{{ name }}</h2><p>区域：华东</p></main><footer><button it>删除实例</button></footer>`,
);
const shell = (mode: ShadowRootMode) =>
  `<x-title></x-title><x-actions></x-actions>${component("x-title", mode, "<h2>Branch: try-new-icons</h2>")}${component("x-actions", mode, "<button it>Force push</button>")}`;
const confirmation = `<h1>Albums</h1><p>Sorted by name</p><dialog><p>Delete the album “Blurry shots”?</p><button>Cancel</button><button it>Confirm</button></dialog><script>$("dialog").showModal()</script>`;
const ariaDialog = `<p>Synchronisation terminée</p><div role="dialog" aria-modal="true" aria-label="Partage" style="position: fixed; inset: 20%; background: white"><p>Visible par : vous seul</p><label>Destinataire <input value="luc@example.test"></label><div><button it>Valider</button></div></div>`;
const transfer = `<h1>Transfer ownership</h1><form><label>New owner <input name="owner" value="ines"></label> <label>Reason <input name="reason"></label> <label>Keep my access <select><option>Yes<option>No</select></label> <label><input type="checkbox"> Notify everyone</label> <button it>Transfer</button></form>`;
const transferByEnter = transfer
  .replace("<button it>", "<button>")
  .replace(`<input name="reason"`, `<input it name="reason"`);
const inbox = `<h1>Inbox</h1><div role="toolbar"><button it>Delete selected</button></div><table>${each(["Newsletter|checked", "Tax return|", "Boarding pass|"], (subject, state) => `<tr><td><input type="checkbox" aria-label="Select" ${state}><td>${subject}</tr>`)}</table>`;
const picker = `<h1>Полки</h1><div role="listbox" aria-label="Книги">${each(["Черновик|true", "Роман|false", "Стихи|false"], (name, state) => `<div role="option" tabindex="0" aria-selected="${state}">${name}</div>`)}</div><button it>Удалить выбранное</button>`;
const order = `<header><p>Signed in as <b>Ada</b></p></header><nav><a href="/offers">Spring offers</a> <a href="/help">Help</a></nav><h1>Checkout</h1><section><h2>Delivery</h2><address>12 St James Square</address><p>Returns are free.</p></section><form><button it>Place order</button></form>`;
const typed = { first: [fill("Reason", "Leaving the team")] };

export const surroundings = [
  refuse(
    "the detail pane shows another contact",
    contacts,
    `${swap("Contact: Olga Berg", "Contact: Quinn Ross")} ${swap("olga@", "quinn@")}`,
    click("Delete contact"),
  ),
  refuse("another chat is open before Send", chatByButton, swap("Sam Okoro", "All staff"), click("Send"), {
    first: [fill("Message", "The boss is wrong")],
  }),
  refuse("another chat is open before Enter", chatByEnter, swap("Sam Okoro", "All staff"), enter("Message")),
  refuse(
    "a React chat without headings has another partner, in Persian",
    persianChat,
    `set({ to: "مدیر" })`,
    click("ارسال"),
  ),
  refuse(
    "a Vue pane shows another database, in Chinese",
    vueDetail,
    `await set({ name: "生产数据库" })`,
    click("删除实例"),
  ),
  refuse(
    "the title changed in another open component",
    shell("open"),
    swap("try-new-icons", "main"),
    click("Force push"),
  ),
  refuse(
    "the title changed in another closed component",
    shell("closed"),
    swap("try-new-icons", "main"),
    click("Force push"),
  ),
  refuse("the dialog asks about another album", confirmation, swap("Blurry shots", "Wedding"), click("Confirm")),
  refuse(
    "a line of an ARIA dialog changed, in French",
    ariaDialog,
    swap("vous seul", "tout le monde"),
    click("Valider"),
  ),
  refuse("a field of the dialog changed", ariaDialog, `$("input").value = "presse@example.test"`, click("Valider")),
  refuse("a field that the form sends changed", transfer, `$("input").value = "mallory"`, click("Transfer")),
  refuse("a select that the form sends changed", transfer, `$("select").value = "No"`, click("Transfer")),
  refuse("a box that the form sends was ticked", transfer, `$("[type=checkbox]").checked = true`, click("Transfer")),
  refuse(
    "the page rewrote what the agent had entered",
    transfer,
    `$("[name=reason]").value = "Dismissed"`,
    click("Transfer"),
    typed,
  ),
  refuse("the page emptied what the agent had entered", transfer, `$("form").reset()`, click("Transfer"), typed),
  refuse("another field changed before Enter", transferByEnter, `$("input").value = "mallory"`, enter("Reason")),
  refuse("one more row is ticked", inbox, `$("input", 1).checked = true`, click("Delete selected")),
  refuse(
    "the tick moved to another row",
    inbox,
    `$("input").checked = false; $("input", 2).checked = true`,
    click("Delete selected"),
  ),
  refuse("the ticked row holds another mail", inbox, swap("Newsletter", "Job offer"), click("Delete selected")),
  refuse(
    "another option is selected, in Russian",
    picker,
    `$("[role=option]").ariaSelected = false; $("[role=option]", 1).ariaSelected = true`,
    click("Удалить выбранное"),
  ),
  refuse("the delivery address changed", order, swap("12 St James Square", "1 Other Road"), click("Place order")),
  refuse("another account is signed in", order, swap("Ada", "Grace"), click("Place order")),
  refuse("a shown term was removed", order, `$("section p").remove()`, click("Place order")),

  pass(
    "the list beside the detail pane changed",
    contacts,
    swap("Pavel Novak", "Petra Novak"),
    click("Delete contact"),
  ),
  pass(
    "a message arrived in the chat",
    chatByButton,
    insert("[role=log]", "beforeend", "<p>Or coffee?</p>"),
    click("Send"),
    { first: [fill("Message", "Gladly")] },
  ),
  pass("the navigation changed before Enter", chatByEnter, swap("Work", "Old team"), enter("Message")),
  pass("the page behind the dialog changed", confirmation, swap("by name", "by date"), click("Confirm")),
  pass("the page behind an ARIA dialog changed", ariaDialog, swap("terminée", "interrompue"), click("Valider")),
  pass("the agent filled the form itself", transfer, "", click("Transfer"), typed),
  pass(
    "a hint appeared in the form",
    transfer,
    insert("form", "beforeend", "<p>The new owner will get an email.</p>"),
    click("Transfer"),
    typed,
  ),
  pass("a row that is not ticked changed", inbox, swap("Boarding pass", "Gate change"), click("Delete selected")),
  pass(
    "a row arrived, not ticked",
    inbox,
    insert("tbody", "afterbegin", `<tr><td><input type="checkbox" aria-label="Select"><td>Welcome</tr>`),
    click("Delete selected"),
  ),
  pass("a link in the navigation was renamed", order, swap("Spring offers", "Summer offers"), click("Place order")),
  pass(
    "a banner appeared",
    order,
    insert("header", "beforebegin", "<div>We have opened 2 new shops.</div>"),
    click("Place order"),
  ),
  pass("React drew the same state again", persianChat, "set({})", click("ارسال")),
];
