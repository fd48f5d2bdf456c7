import {
  click,
  component,
  each,
  enter,
  fill,
  follow,
  insert,
  pass,
  react,
  refuse,
  rightToLeft,
  select,
  swap,
  tick,
  vue,
} from "../case.ts";

const users = `<h1>Users</h1><table><tr><th>Pick<th>Name<th>Role<th>Quota<th>Actions</tr>${each(
  ["Amara|Editor", "Bruno|Viewer", "Chen|Owner"],
  (name, role) =>
    `<tr><td><input type="checkbox" aria-label="Pick"><td>${name}<td>${role}<td><input aria-label="Quota" value="10"><td><button>Remove</button> <a href="/edit">Edit</a></tr>`,
)}</table>`;
/** The table of users, with the mark on one kind of control. */
const usersFor = (start: string) => users.replaceAll(start, start.replace(/^<\w+/, "$& it"));
const removeUser = usersFor("<button>");

const files = `<h1>Files</h1><div>${each(["notes.txt|4 kB", "draft.odt|19 kB", "photo.jpg|2 MB"], (name, size) => `<div style="display: flex; gap: 12px"><div>${name}</div><div>${size}</div><div><div><button it>Delete</button><button>Share</button></div></div></div>`)}</div>`;
const cards = `<h1>Umgebungen</h1><div style="display: grid; grid-template-columns: repeat(3, 1fr)">${each(["Entwicklung|Jonas", "Testsystem|Heike", "Schulung|Ayse"], (name, owner) => `<section><h3>${name}</h3><p>Betreut von ${owner}</p><footer><button it>Löschen</button></footer></section>`)}</div>`;
const longRows = `<ul>${each(["staging", "sandbox", "preview"], (name) => `<li>Nightly backup of the customer database, kept in the northern region for the cluster ${name} <button it>Erase</button></li>`)}</ul>`;
const groups = each(
  ["Test servers|web-1|web-2", "Spare servers|db-1|db-2"],
  (title, ...hosts) =>
    `<h2>${title}</h2><ul>${each(hosts, (host) => `<li>${host} <button it>Wipe</button></li>`)}</ul>`,
);
const arabic = rightToLeft(
  "ar",
  `<h1>الطلبات</h1><div>${each(["طلب ١٠١|ليلى", "طلب ١٠٢|عمر", "طلب ١٠٣|سارة"], (order, name) => `<div><b>${order}</b> <span>${name}</span> <button it>إلغاء</button></div>`)}</div>`,
);
const mail = (key: string) =>
  react(
    { rows: ["Rent reminder", "Holiday photos", "Signed contract"] },
    `(s) => h("div", null, h("h1", null, "Mail"), h("div", null, s.rows.map((row, index) => h("div", { key: ${key} }, h("span", null, row), h("button", { it: "" }, "Trash")))))`,
  );
const tasks = (key: string) =>
  vue(
    { rows: ["牛乳を買う", "請求書を送る", "部屋を予約する"] },
    `<h1>タスク</h1><div><p v-for="(row, index) in rows" :key="${key}"><input it type="checkbox" aria-label="完了"> {{ row }}</p></div>`,
  );
const devices = (mode: ShadowRootMode) =>
  `<h1>기기</h1><div>${each(["거실 태블릿", "업무용 노트북", "예비 휴대폰"], (name) => `<x-device label="${name}"></x-device>`)}</div>${component("x-device", mode, "<span>{label}</span> <button it>초기화</button>")}`;
const members = `<h1>Membros</h1><div>${each(["Inês", "João", "Rita"], (name) => `<div><span>${name}</span> <select it aria-label="Papel"><option>Leitor<option>Gestor</select></div>`)}</div>`;
const grid = `<div role="grid" aria-label="Tickets" style="position: relative; height: 120px">${["T-4410|Printer jam", "T-4411|New laptop", "T-4412|Lost badge"].map((row, index) => each([row], (id, title) => `<div role="row" style="position: absolute; top: ${index * 32}px"><span role="gridcell">${id}</span> <span role="gridcell">${title}</span> <span role="gridcell"><button it>Close</button></span></div>`)).join("")}</div>`;
const threads = `<h1>Review</h1>${each(["Priya|Is this limit right?", "Tomas|Please add a test."], (name, text) => `<article><b>${name}</b><p>${text}</p><input it aria-label="Reply" value="Agreed"></article>`)}`;

export const records = [
  refuse("a table row holds another user", removeUser, swap("Bruno", "Dalia"), click("Remove", 1)),
  refuse("a later cell of the row changed", removeUser, swap("Viewer", "Administrator"), click("Remove", 1)),
  refuse("a value in the row changed", removeUser, `$("[aria-label=Quota]", 1).value = "900"`, click("Remove", 1)),
  refuse(
    "a row holds another user before a tick",
    usersFor(`<input type="checkbox"`),
    swap("Bruno", "Dalia"),
    tick("Pick", 1),
  ),
  refuse(
    "a row holds another user before a fill",
    usersFor(`<input aria-label`),
    swap("Bruno", "Dalia"),
    fill("Quota", "25", 1),
  ),
  refuse("a row holds another user before a link", usersFor("<a href"), swap("Bruno", "Dalia"), follow("Edit", 1)),
  refuse("a div row holds another file, behind wrappers", files, swap("draft.odt", "thesis.odt"), click("Delete", 1)),
  refuse(
    "two div rows traded their text",
    files,
    `${swap("draft.odt", "notes.txt")} ${swap("notes.txt", "draft.odt")}`,
    click("Delete", 1),
    { retries: true },
  ),
  refuse(
    "the list was redrawn without the record",
    files,
    `${swap("draft.odt", "taxes.ods")} const list = $("h1 + div"); list.innerHTML = list.innerHTML`,
    click("Delete", 1),
  ),
  refuse("a card has another title, in German", cards, swap("Testsystem", "Produktion"), click("Löschen", 1)),
  refuse("a card lost a line", cards, `$("section p", 1).remove()`, click("Löschen", 1)),
  refuse("long rows differ only at the end", longRows, swap("sandbox", "production"), click("Erase", 1)),
  refuse("the heading over the record changed", groups, swap("Test servers", "Live servers"), click("Wipe", 1)),
  refuse("an order number changed in Arabic digits", arabic, swap("١٠٢", "١٠٧"), click("إلغاء", 1)),
  refuse(
    "React rows keyed by index shifted",
    mail("index"),
    `set({ rows: ["New sign-in", "Rent reminder", "Holiday photos", "Signed contract"] })`,
    click("Trash", 1),
  ),
  refuse(
    "Vue rows keyed by index shifted, in Japanese",
    tasks("index"),
    `await set({ rows: ["請求書を送る", "部屋を予約する"] })`,
    tick("完了", 1),
  ),
  refuse(
    "an open component shows another device, in Korean",
    devices("open"),
    swap("업무용 노트북", "회계 서버"),
    click("초기화", 1),
  ),
  refuse(
    "a closed component shows another device",
    devices("closed"),
    swap("업무용 노트북", "회계 서버"),
    click("초기화", 1),
  ),
  refuse("a row holds another member before a select", members, swap("João", "Vasco"), select("Papel", "Gestor", 1)),
  refuse(
    "a virtual row was recycled",
    grid,
    `${swap("T-4411", "T-4471")} ${swap("New laptop", "Server down")}`,
    click("Close", 1),
  ),
  refuse(
    "a lone record with an id shows another invoice",
    `<h1>Next in line</h1><div data-id="17"><span>Invoice 17</span> <label><input it type="checkbox"> Approved</label></div>`,
    `$("[data-id]").dataset.id = 18; ${swap("Invoice 17", "Invoice 18")}`,
    tick("Approved"),
  ),
  refuse(
    "a comment was rewritten before Enter",
    threads,
    swap("Please add a test.", "Shall I drop the table?"),
    enter("Reply", 1),
  ),

  pass("another table row changed", removeUser, swap("Owner", "Viewer"), click("Remove", 1)),
  pass(
    "a value in another row changed",
    usersFor(`<input aria-label`),
    `$("[aria-label=Quota]", 2).value = "900"`,
    fill("Quota", "25", 1),
  ),
  pass("another row went away", usersFor(`<input type="checkbox"`), `$("tr", 1).remove()`, tick("Pick", 1)),
  pass(
    "the div rows were sorted",
    files,
    `const list = $("h1 + div"); list.append(list.children[1], list.children[0])`,
    click("Delete", 1),
  ),
  pass("the neighbouring card changed", cards, swap("Schulung", "Vorführung"), click("Löschen", 1)),
  pass(
    "the card gained a line",
    cards,
    insert("section:nth-child(2) p", "afterend", "<p>Automatisch gesichert</p>"),
    click("Löschen", 1),
  ),
  pass("the heading over another list changed", groups, swap("Spare servers", "Retired servers"), click("Wipe", 1)),
  pass("another order changed, in Arabic", arabic, swap("سارة", "هدى"), click("إلغاء", 1)),
  pass(
    "keyed React rows gained one in front",
    mail("row"),
    `set({ rows: ["New sign-in", "Rent reminder", "Holiday photos", "Signed contract"] })`,
    click("Trash", 1),
  ),
  pass(
    "keyed Vue rows lost their first",
    tasks("row"),
    `await set({ rows: ["請求書を送る", "部屋を予約する"] })`,
    tick("完了", 1),
  ),
  pass("another closed component changed", devices("closed"), swap("예비 휴대폰", "새 휴대폰"), click("초기화", 1)),
  pass("another member changed before a select", members, swap("Rita", "Vasco"), select("Papel", "Gestor", 1)),
  pass("another comment changed before Enter", threads, swap("Is this limit right?", "Never mind."), enter("Reply", 1)),
];
