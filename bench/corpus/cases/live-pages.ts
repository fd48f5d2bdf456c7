import {
  click,
  component,
  each,
  enter,
  fill,
  follow,
  pass,
  react,
  refuse,
  rightToLeft,
  swap,
  tick,
  vue,
} from "../case.ts";

const beside = (html: string, button = "Save") => `<h1>Notes</h1>${html}<form><button it>${button}</button></form>`;
const changing = (step: string) => `<script>keepChanging((n) => { ${step} })</script>`;
const rows = (items: string[], control: string) =>
  `<div>${each(items, (name, age) => `<div><b>${name}</b> <span>${age}</span> ${control}</div>`)}</div>`;
const builds = rows(
  ["Build api|2 minutes ago", "Build site|5 minutes ago", "Build docs|3 hours ago"],
  "<button it>Restart</button>",
);
const SLIDES = `["Fresh bread daily", "Meet our growers", "Recipes for spring", "Visit the orchard", "Join the harvest"]`;
const carousel = `<section aria-roledescription="carousel" aria-label="News"><div role="group" aria-roledescription="slide">Meet our growers</div></section>`;
const clock = `<p>Time: <span>10:00:00</span></p>${changing(`$("span").textContent = new Date(36e6 + n * 1000).toISOString().slice(11, 19)`)}`;

export const livePages = [
  pass("a clock ticked once", beside("<p>Time: 10:00</p>"), swap("10:00", "10:01"), click("Save")),
  pass("a clock keeps ticking", beside(clock), "await ticks(3)", click("Save")),
  pass(
    "a clock keeps ticking before Enter",
    `${clock}<input it aria-label="Title" value="Plan">`,
    "await ticks(3)",
    enter("Title"),
  ),
  pass(
    "a clock in Persian digits",
    rightToLeft("fa", beside("<p>ساعت ۱۴:۰۵:۰۹</p>", "ذخیره")),
    swap("۰۵:۰۹", "۰۵:۱۲"),
    click("ذخیره"),
  ),
  pass(
    "a clock in a closed component",
    beside("<x-clock></x-clock>") + component("x-clock", "closed", "<time>9:59:58 AM</time>"),
    swap("9:59:58", "10:00:01"),
    click("Save"),
  ),
  pass("the record's age grew", builds, swap("5 minutes", "6 minutes"), click("Restart", 1)),
  pass(
    "just now became a minute ago",
    beside("<p>Last saved just now</p>"),
    swap("just now", "1 minute ago"),
    click("Save"),
  ),
  pass(
    "an age in German",
    rows(["Bericht|vor 2 Stunden", "Angebot|vor 59 Minuten"], "<button it>Senden</button>"),
    swap("vor 59 Minuten", "vor 1 Stunde"),
    click("Senden", 1),
  ),
  pass(
    "an age in Japanese, before a tick",
    rows(["議事録|1時間前", "見積書|3分前"], `<input it type="checkbox" aria-label="選択">`),
    swap("3分前", "4分前"),
    tick("選択", 1),
  ),
  pass(
    "an age in Arabic, before a fill",
    rightToLeft("ar", rows(["خالد|قبل ساعتين", "منى|قبل 5 دقائق"], `<input it aria-label="رد">`)),
    swap("5 دقائق", "6 دقائق"),
    fill("رد", "شكرا", 1),
  ),
  pass(
    "a React countdown beside a steady price",
    react(
      { left: 59 },
      `(s) => h("div", null, h("p", null, "Seat 14C, $80.00"), h("p", null, "Held for 09:" + s.left), h("button", { it: "" }, "Book"))`,
    ),
    "set({ left: 57 })",
    click("Book"),
  ),
  pass(
    "a countdown in the label",
    `<h1>Session</h1><button it>Stay signed in (30s)</button>`,
    swap("30s", "28s"),
    click("Stay signed in (30s)"),
  ),
  pass(
    "an unread count in a link's label",
    `<a it href="/inbox">Inbox (3)</a>`,
    swap("(3)", "(4)"),
    follow("Inbox (3)"),
  ),
  pass(
    "an unread count in the header",
    `<header><a href="/alerts">Notifications <span class="badge">7</span></a></header>${beside("")}`,
    swap("7", "8"),
    click("Save"),
  ),
  pass(
    "a Vue unread count, in Chinese",
    vue({ unread: 2 }, `<header>未读消息 ({{ unread }})</header><h1>周报</h1><button it>提交</button>`),
    "await set({ unread: 3 })",
    click("提交"),
  ),
  pass(
    "a toast went away",
    beside(`<div role="status" style="position: fixed; right: 8px; bottom: 8px">Draft restored</div>`),
    `$("[role=status]").remove()`,
    click("Save"),
  ),
  pass(
    "a toast gave way to another",
    beside(
      `<div class="toast" aria-live="polite" style="position: fixed; right: 8px; top: 8px">Conexión perdida</div>`,
      "Guardar",
    ),
    swap("Conexión perdida", "De nuevo en línea"),
    click("Guardar"),
  ),
  pass(
    "a spinner finished",
    beside(`<div role="progressbar" aria-busy="true">Loading…</div>`),
    `$("[role=progressbar]").remove()`,
    click("Save"),
  ),
  pass("a carousel turned once", beside(carousel), swap("Meet our growers", "Recipes for spring"), click("Save")),
  pass(
    "a banner without roles keeps turning",
    beside(`<div>Welcome</div>${changing(`$("div").textContent = ${SLIDES}[n % 5]`)}`),
    "await ticks(4)",
    click("Save"),
  ),
  pass(
    "a gauge keeps changing in the record",
    `${rows(["node-a|load 12%", "node-b|load 40%"], "<button it>Drain</button>")}${changing(`$("span", 1).textContent = "load " + ((40 + n * 7) % 100) + "%"`)}`,
    "await ticks(4)",
    click("Drain", 1),
  ),

  refuse(
    "an appointment moved to another hour",
    `<h1>Dentist</h1><p>Your appointment: Tuesday at 10:00</p><button it>Confirm</button>`,
    swap("10:00", "16:30"),
    click("Confirm"),
  ),
  refuse(
    "a flight moved to another day",
    `<h1>Flug nach Oslo</h1><p>Abflug am 12.03.2027</p><button it>Buchen</button>`,
    swap("12.03.", "13.03."),
    click("Buchen"),
  ),
  refuse(
    "a quantity grew by one",
    `<h1>Order</h1><p>Quantity: 1</p><button it>Place order</button>`,
    swap("1", "2"),
    click("Place order"),
  ),
  refuse(
    "the time to keep backups shrank",
    `<h1>Retention</h1><p>Keep backups for 30 days</p><button it>Apply</button>`,
    swap("30 days", "3 days"),
    click("Apply"),
  ),
  refuse(
    "a version number grew by one",
    `<h1>Release</h1><p>Version 2.4.1</p><button it>Deploy</button>`,
    swap("2.4.1", "2.4.2"),
    click("Deploy"),
  ),
  refuse(
    "the record changed along with its age",
    builds,
    swap("5 minutes", "6 minutes") + swap("Build site", "Build billing"),
    click("Restart", 1),
  ),
  refuse(
    "the name changed on the line of an age",
    beside("<p>Draft by Ines, edited 4 minutes ago</p>", "Publish"),
    swap("Ines, edited 4", "Omar, edited 5"),
    click("Publish"),
  ),
  refuse(
    "the verb changed beside a countdown",
    `<h1>Update</h1><button it>Postpone (30s)</button>`,
    swap("Postpone (30s)", "Restart (29s)"),
    click("Postpone (30s)"),
  ),
  refuse(
    "the recipient changed while a clock ticks",
    beside(`${clock}<p>To: Ines</p>`, "Send"),
    `await ticks(3); ${swap("Ines", "Everyone")}`,
    click("Send"),
  ),
  refuse(
    "the fare changed on the line of a countdown",
    `<h1>Ride</h1><p>€12.40, valid for 0:45</p><button it>Accept</button>`,
    swap("€12.40, valid for 0:45", "€31.00, valid for 0:43"),
    click("Accept"),
  ),
];
