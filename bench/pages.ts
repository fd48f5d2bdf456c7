import { readFileSync } from "node:fs";
import { join } from "node:path";
import { postgresManualFolder } from "../scripts/setup/extras.mjs";

/** A page to read, with texts from all over it that a view of the whole page must hold. */
export interface Reading {
  html: string;
  landmarks: string[];
}

const STYLE = `<style>
  body { font: 15px sans-serif; margin: 24px } label { display: block; margin: 8px 0 }
  td, th { padding: 4px 12px; text-align: left; border-bottom: 1px solid #ddd } nav a { margin-right: 12px }
  .cards { display: flex; gap: 12px } .cards > * { flex: 1; padding: 12px; border-radius: 8px; background: #eef }
</style>`;

const CUSTOMERS = ["Ada Lovelace", "Alan Turing", "Grace Hopper", "Edsger Dijkstra", "Barbara Liskov", "Ken Thompson"];
const STATES = ["Paid", "Shipped", "Refunded", "Pending", "Overdue"];

export const range = (length: number) => Array.from({ length }, (_, index) => index);
export const each = <T>(items: T[], html: (item: T, index: number) => string) => items.map(html).join("");
export const orderId = (index: number) => `ORD-${10_000 + index}`;

/** It keeps its record until asked, so that no request falls inside a timed action. */
export const CONTROLS_PAGE = `<title>Controls</title>${STYLE}
  <script>const record = [];</script>
  <button onclick="record.push(event.isTrusted); count.textContent = record.length">Add one</button>
  <p>Added: <span id="count">0</span></p>
  <label>Note <input oninput="record.push(this.value)"></label>
  <button onclick="hit('record', record)">Report</button>`;

export const FORM_VALUES = {
  "First name": "Ada",
  "Last name": "Lovelace",
  Email: "ada@example.test",
  Phone: "020 7946 0958",
  Company: "Analytical Engines",
  Street: "12 St James Square",
  City: "London",
  Postcode: "SW1Y 4JH",
  Country: "United Kingdom",
  Reference: "Note G",
};

export const FORM_PAGE = `<title>Sign up</title>${STYLE}<h1>Sign up</h1>
  <form method="post" action="/hit/signup">
    ${each(Object.keys(FORM_VALUES), (label) => `<label>${label} <input name="${label}"></label>`)}
    <button>Create account</button>
  </form>`;

function orders(count: number): Reading {
  const row = (index: number) => `<tr><td>${orderId(index)}</td><td>${CUSTOMERS[index % CUSTOMERS.length]}</td>
    <td>${STATES[index % STATES.length]}</td><td>$${(((index * 7919) % 50_000) / 100).toFixed(2)}</td>
    <td><button>Open</button></td></tr>`;
  const head = each(["Order", "Customer", "State", "Total", "Action"], (title) => `<th>${title}</th>`);
  return {
    html: `<table><thead><tr>${head}</tr></thead><tbody>${each(range(count), row)}</tbody></table>`,
    landmarks: range(count).map(orderId),
  };
}

export function longTable(rows = 5_000): Reading {
  const { html, landmarks } = orders(rows);
  return { html: `<title>Orders</title>${STYLE}<h1>Orders</h1>${html}`, landmarks };
}

export function dashboard(): Reading {
  const sections = ["Overview", "Orders", "Customers", "Products", "Reports", "Billing", "Team", "Settings"];
  const figures = ["Revenue", "New customers", "Open tickets", "Returns"];
  const activity = range(12).map(
    (index) => `${CUSTOMERS[index % CUSTOMERS.length]} commented on ticket ${400 + index}`,
  );
  const table = orders(40);
  const html = `<title>Dashboard</title>${STYLE}
    <nav>${each(sections, (name) => `<a href="/${name.toLowerCase()}">${name}</a>`)}</nav>
    <main><h1>Dashboard</h1>
      <div class="cards">${each(figures, (name, index) => `<section><h2>${name}</h2><p>${1280 >> index}</p></section>`)}</div>
      <form><label>Search orders <input type="search"></label>
        <label>State <select>${each(STATES, (state) => `<option>${state}</option>`)}</select></label>
        <label><input type="checkbox"> Only mine</label><button>Apply filter</button></form>
      ${table.html}
      <h2>Activity</h2><ul>${each(activity, (line) => `<li>${line}</li>`)}</ul>
    </main>`;
  return { html, landmarks: [...sections, ...figures, "Only mine", "Apply filter", ...table.landmarks, ...activity] };
}

/** Four of the longest pages of the PostgreSQL manual as one: about 17,000 elements of real markup. */
export function manual(): Reading | undefined {
  const folder = postgresManualFolder();
  if (!folder) return undefined;
  const chapters = ["bookindex", "app-psql", "monitoring-stats", "functions-info"];
  const body = (chapter: string) =>
    /<body[^>]*>(.*)<\/body>/s.exec(readFileSync(join(folder, `${chapter}.html`), "utf8"));
  const end = (chapter: string) => `End of ${chapter}`;
  return {
    html: `<title>Manual</title>${each(chapters, (chapter) => `${body(chapter)?.[1]}<p>${end(chapter)}</p>`)}`,
    landmarks: chapters.map(end),
  };
}
