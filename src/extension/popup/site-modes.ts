import { element } from "../../injected/person/controls.ts";
import { ALL_SITES, type GrantSummary, type PersonModes, SITE_MODES, type SiteMode } from "../../protocol/approvals.ts";
import { button } from "./cards.ts";
import { onState, send } from "./worker-port.ts";

/** Where the person says what agents may do on each site, and takes back what they have allowed for a session. */

const MODE_LABELS: Record<SiteMode, string> = { open: "Act freely", ask: "Ask me first", read_only: "Read only" };

/** A host as people write or paste one. It stands for its subdomains too. */
function hostOf(typed: string): string | undefined {
  const address = typed.trim().replace(/^\*\./, "");
  const url = URL.parse(address.includes("://") ? address : `https://${address}`);
  const isHost = url && /^https?:$/.test(url.protocol) && /^(?:[\w-]+(?:\.[\w-]+)*|\[.*\])$/.test(url.hostname);
  return isHost ? url.host.replace(/^www\.(?=.+\.)/, "") : undefined;
}

function modeList(label: string, mode: SiteMode): HTMLSelectElement {
  const list = element("select", "");
  list.ariaLabel = label;
  list.append(...SITE_MODES.map((each) => new Option(MODE_LABELS[each], each, false, each === mode)));
  return list;
}

function row(...children: HTMLElement[]): HTMLElement {
  const node = element("div", "site");
  node.append(...children);
  return node;
}

function siteRow(site: string, mode: SiteMode): HTMLElement {
  const name = site === ALL_SITES ? "All other sites" : site;
  const list = modeList(name, mode);
  list.addEventListener("change", () => send({ type: "mode", site, mode: SITE_MODES[list.selectedIndex] }));
  const remove = button("Remove", "", () => send({ type: "mode", site, mode: undefined }));
  remove.ariaLabel = `Remove ${site}`;
  return row(element("span", "", name), ...(site === ALL_SITES ? [] : [remove]), list);
}

function grantRow({ id, agent, site, control }: GrantSummary): HTMLElement {
  const words = element("div", "", `Allowed: ${control ? `${control} on` : "everything on"} ${site}`);
  words.append(element("div", "doing", agent));
  return row(
    words,
    button("Ask again", "", () => send({ type: "revoke", id })),
  );
}

/** It starts with the site of the tab in front. */
function addForm(): HTMLFormElement {
  const form = element("form", "site");
  const field = Object.assign(element("input", "note"), {
    placeholder: "example.com",
    ariaLabel: "Site",
    required: true,
  });
  const list = modeList("Mode of that site", "ask");
  form.append(field, list, element("button", "", "Add"));
  void chrome.tabs.query({ active: true, currentWindow: true }).then(([tab]) => {
    field.value ||= hostOf(tab?.url ?? "") ?? "";
  });
  field.addEventListener("input", () => field.setCustomValidity(""));
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const site = hostOf(field.value);
    field.setCustomValidity(site ? "" : "Write a site such as example.com.");
    if (!field.reportValidity() || !site) return;
    send({ type: "mode", site, mode: SITE_MODES[list.selectedIndex] });
    field.value = "";
  });
  return form;
}

/** Shown from the pairing on, until the person has chosen. */
function invitation(): HTMLElement {
  const node = element("section", "controls");
  const buttons = element("div", "buttons");
  const choose = (mode: SiteMode, className: string): HTMLElement =>
    button(MODE_LABELS[mode], className, () => send({ type: "mode", site: ALL_SITES, mode }));
  buttons.append(choose("open", ""), choose("read_only", ""), choose("ask", "likely"));
  node.append(
    element("p", "message state", "What may agents do with your logins?"),
    element(
      "p",
      "message doing",
      "They act freely until you choose. If they ask first, you approve whatever may buy, send or delete. Single sites can differ.",
    ),
    buttons,
  );
  return node;
}

function summaryOf(modes: PersonModes): string {
  const others = Object.keys(modes).filter((site) => site !== ALL_SITES).length;
  const exceptions = others === 0 ? "" : ` · ${others} listed`;
  return `Sites: ${MODE_LABELS[modes[ALL_SITES] ?? "open"].toLowerCase()}${exceptions}`;
}

export function showSiteModes(): void {
  const invited = invitation();
  const granted = element("section", "controls");
  const section = element("details", "controls sites");
  const summary = element("summary", "");
  const rows = element("div", "");
  const limit = element(
    "p",
    "doing",
    "A site includes its subdomains. Pillion's config.json can be stricter than this, never looser.",
  );
  section.append(summary, rows, addForm(), limit);
  invited.hidden = granted.hidden = true;
  document.getElementById("sections")?.append(invited, granted, section);

  const drawn = { sites: "", grants: "" };
  onState(({ link, modes, grants, approvals }) => {
    if (!modes) return;
    invited.hidden = ALL_SITES in modes || link !== "connected" || approvals.length > 0;
    granted.hidden = grants.length === 0;
    const sites = [
      ...Object.keys(modes)
        .filter((site) => site !== ALL_SITES)
        .sort(),
      ALL_SITES,
    ];
    const now = { sites: sites.join(), grants: grants.map(({ id }) => id).join() };
    if (summary.textContent !== summaryOf(modes)) summary.textContent = summaryOf(modes);
    // Rows are kept while only their modes change, so that the focus stays in its list.
    if (now.sites !== drawn.sites) rows.replaceChildren(...sites.map((site) => siteRow(site, modes[site] ?? "open")));
    for (const [index, list] of rows.querySelectorAll("select").entries())
      list.value = modes[sites[index] ?? ""] ?? "open";
    if (now.grants !== drawn.grants) granted.replaceChildren(...grants.map(grantRow));
    Object.assign(drawn, now);
  });
}
