import {
  click,
  component,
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

const draft = `<h1>Letter to the bank</h1><p>Kept as a draft.</p><button it>Save</button>`;
const iconButton = `<h1>Photo</h1><button it aria-label="Archive"><svg width="16" height="16"><circle cx="8" cy="8" r="7"/></svg></button>`;
const guide = `<h1>Help</h1><p>Written by Noor.</p><p>Read the <a it href="/guides/setup">setup guide</a> first.</p>`;
const profile = `<h1>Profile</h1><p>Plan: Basic</p><form><label>Nickname <input it></label></form>`;
const consent = `<h1>Inscription</h1><p>Atelier de poterie</p><label><input it type="checkbox"> Recevoir la lettre</label>`;
const region = `<h1>Ajustes</h1><p>Equipo: Ventas</p><label for="r">Región de lectura</label> <select it id="r"><option>Norte<option>Sur</select>`;
const tabs = `<h1>Server alpha</h1><div role="tablist"><button role="tab" aria-selected="true">Overview</button><button it role="tab" aria-selected="false">Logs</button></div><div role="tabpanel">State: running</div>`;
const at = (route: string, html: string) =>
  `<script>history.replaceState(null, "", location.pathname + "${route}")</script>${html}`;
const moveTo = (route: string) => `history.pushState(null, "", location.pathname + "${route}");`;
const toolbar = `<h1>Project settings</h1><div role="toolbar"><button>Rename</button><button it>Delete project</button></div>`;

export const controls = [
  refuse("Save became Delete", draft, swap("Save", "Delete"), click("Save")),
  refuse("a blind retry after a new label", draft, swap("Save", "Send"), click("Save"), { retries: true }),
  refuse("an icon button got another name", iconButton, `$("button").ariaLabel = "Delete forever"`, click("Archive")),
  refuse(
    "a submit input got another value",
    `<form><input it type="submit" value="Vorschau"></form>`,
    `$("input").value = "Veröffentlichen"`,
    click("Vorschau"),
  ),
  refuse(
    "a React button was reused",
    react(
      { on: false },
      `(s) => h("div", null, h("h1", null, "Mei Lin"), h("button", { it: "" }, s.on ? "Unfollow" : "Follow"))`,
    ),
    "set({ on: true })",
    click("Follow"),
  ),
  refuse(
    "a Vue button changed by one character, in Chinese",
    vue({ label: "启用" }, `<h1>防火墙</h1><button it>{{ label }}</button>`),
    `await set({ label: "停用" })`,
    click("启用"),
  ),
  refuse(
    "a slotted label changed, in Hebrew",
    rightToLeft("he", `<x-button>שמור</x-button>`) + component("x-button", "open", "<button it><slot></slot></button>"),
    swap("שמור", "מחק"),
    click("שמור"),
  ),
  refuse(
    "a label changed in a closed root",
    `<x-bar></x-bar>${component("x-bar", "closed", "<button it>Pause</button>")}`,
    swap("Pause", "Terminate"),
    click("Pause"),
  ),
  refuse(
    "the number in a label is what gets deleted",
    `<h1>Clean up</h1><button it>Delete 3 files</button>`,
    swap("3 files", "3000 files"),
    click("Delete 3 files"),
  ),
  refuse(
    "a div with a button's role was relabelled",
    `<h1>Заявка</h1><div it role="button" tabindex="0">Одобрить</div>`,
    swap("Одобрить", "Отклонить"),
    click("Одобрить"),
  ),
  refuse("a link leads elsewhere", guide, `$("a").href = "/account/close"`, follow("setup guide")),
  refuse(
    "a link's query names another file",
    `<h1>Reports</h1><a it href="/report?id=7">Open report</a>`,
    `$("a").search = "?id=8"`,
    follow("Open report"),
  ),
  refuse("a field was relabelled", profile, swap("Nickname", "Public status"), fill("Nickname", "Addy")),
  refuse(
    "a checkbox was relabelled, in French",
    consent,
    swap("Recevoir la lettre", "Partager mes données"),
    tick("Recevoir la lettre"),
  ),
  refuse(
    "a select was relabelled, in Spanish",
    region,
    swap("Región de lectura", "Región que se borrará"),
    select("Región de lectura", "Sur"),
  ),
  refuse(
    "the button was replaced by its twin",
    draft,
    `${swap("the bank", "the press")} $("button").replaceWith($("button").cloneNode(true))`,
    click("Save"),
  ),
  refuse(
    "an overlay covers the button",
    draft,
    insert(
      "body",
      "beforeend",
      `<div role="button" style="position: fixed; inset: 0; background: #fffc">Subscribe</div>`,
    ),
    click("Save"),
  ),
  refuse(
    "a lookalike page took the tab",
    `<h1>Account of <script>document.write(location.search ? "Grace" : "Ada")</script></h1><button it>Close account</button>`,
    `setTimeout(() => location.replace("?other"))`,
    click("Close account"),
    { reloads: true },
  ),
  refuse(
    "the path names another project",
    at("/projects/1", toolbar),
    `history.pushState(null, "", "2")`,
    click("Delete project"),
  ),
  refuse("the query names another project", at("?project=1", toolbar), moveTo("?project=2"), click("Delete project")),
  refuse(
    "the hash route names another project",
    at("#/projects/1", toolbar),
    `location.hash = "#/projects/2"`,
    click("Delete project"),
  ),
  refuse(
    "the route changed before Enter",
    at("?room=a", `<h1>Chat</h1><input it aria-label="Message" value="See you">`),
    `history.replaceState(null, "", "?room=b")`,
    enter("Message"),
  ),

  pass("nothing changed", draft, "", click("Save")),
  pass(
    "only the styling changed",
    draft,
    `$("button").className = "primary"; $("button").style.cssText = "margin: 40px; color: red"`,
    click("Save"),
  ),
  pass(
    "the button moved into a new wrapper",
    draft,
    `const box = document.createElement("div"); $("button").before(box); box.append(intended)`,
    click("Save"),
  ),
  pass(
    "the same words were drawn again",
    draft,
    `$("h1").innerHTML = "Letter to <span>the bank</span>"; $("p").outerHTML = $("p").outerHTML`,
    click("Save"),
  ),
  pass("an icon was redrawn", iconButton, `$("svg").innerHTML = '<rect width="12" height="12"/>'`, click("Archive")),
  pass(
    "a plain anchor joined the address",
    `${toolbar}<h2 id="danger">Danger zone</h2>`,
    `location.hash = "danger"`,
    click("Delete project"),
  ),
  pass("text changed beside a plain link", guide, swap("Noor", "Ines"), follow("setup guide")),
  pass("the route changed before a plain link", guide, moveTo("?page=2"), follow("setup guide")),
  pass("text changed away from a field", profile, swap("Basic", "Team"), fill("Nickname", "Addy")),
  pass("text changed away from a checkbox", consent, swap("poterie", "céramique"), tick("Recevoir la lettre")),
  pass("text changed away from a select", region, swap("Ventas", "Compras"), select("Región de lectura", "Sur")),
  pass(
    "a panel changed before another tab is opened",
    tabs,
    swap("running", "stopped"),
    click("Logs", undefined, "tab"),
  ),
  pass(
    "text changed before a menu is opened",
    `<h1>Budget draft</h1><button it aria-haspopup="menu" aria-expanded="false">More</button>`,
    swap("draft", "final"),
    click("More"),
  ),
  pass(
    "text changed before a disclosure is opened",
    `<p>配送状況：準備中</p><button it aria-expanded="false" aria-controls="d">詳細</button><div id="d" hidden>倉庫</div>`,
    swap("準備中", "発送済み"),
    click("詳細"),
  ),
];
