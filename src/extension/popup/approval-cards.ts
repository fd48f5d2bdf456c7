import { element } from "../../injected/person/controls.ts";
import type { Answer, ApprovalCard, FlowSummary } from "../../protocol/approvals.ts";
import { button, type Card, CardList } from "./cards.ts";
import { onState, send } from "./worker-port.ts";

/** The cards on which the person approves an action. All that came from a page or an agent is set as text. */

/** Characters that reorder the text around them could make one address or amount look like another. */
function plain(text: string): string {
  return text.replace(/[\u202a-\u202e\u2066-\u2069]/g, "");
}

function text<Tag extends keyof HTMLElementTagNameMap>(tag: Tag, className: string, content: string): HTMLElement {
  return element(tag, className, plain(content));
}

function group(tag: "div" | "dl" | "ol" | "details", className: string, children: HTMLElement[]): HTMLElement[] {
  const node = element(tag, className);
  node.append(...children);
  return children.length > 0 ? [node] : [];
}

function facts({ heading, record, values = [], code }: ApprovalCard): HTMLElement[] {
  const rows = [
    ...(heading ? [{ name: "Under", value: heading }] : []),
    ...(record ? [{ name: "Beside", value: record }] : []),
    ...values,
  ].flatMap(({ name, value }) => [
    text("dt", "", name || "Unnamed field"),
    // A line break in what is typed is the Enter key.
    value ? text("dd", "", value.replaceAll("\n", "⏎\n")) : text("dd", "doing", "empty"),
  ]);
  const [box] = group("div", "facts", [...group("dl", "", rows), ...(code ? [text("pre", "", code)] : [])]);
  if (!box) return [];
  Object.assign(box, { tabIndex: 0, role: "group", ariaLabel: "What the page shows" });
  // Some systems hide scroll bars, and a long value could push another out of sight.
  const more = element("p", "warning", "There is more in this box: scroll it before you allow.");
  more.hidden = true;
  new ResizeObserver(() => more.toggleAttribute("hidden", box.scrollHeight <= box.clientHeight)).observe(box);
  return [box, more];
}

function flowDetails({ name, rows, steps, firstRows }: FlowSummary): HTMLElement[] {
  const list = (title: string, lines: string[]): HTMLElement[] => {
    const items = group(
      "ol",
      "facts",
      lines.map((line) => text("li", "", line)),
    );
    return items.length > 0 ? group("details", "", [element("summary", "", title), ...items]) : [];
  };
  const count = rows === 1 ? "1 row" : `${rows} rows`;
  const scope = "Allowing it covers all its steps on this site, with each row's own values and amounts.";
  return group("div", "message", [
    text("p", "", `This is a step of the flow “${name}”, which has ${count} to do. ${scope}`),
    ...list("Steps", steps),
    ...list(firstRows.length < rows ? `The first ${firstRows.length} rows` : "Rows", firstRows),
  ]);
}

function approvalCard(card: ApprovalCard): Card<ApprovalCard> {
  const { id, agent, tabId, site, url, action, amounts = [], note, control, flow, hasChanged, isForLeftTab } = card;
  const answer = (label: string, given: Answer, className = ""): HTMLElement =>
    button(plain(label), className, () => send({ type: "answer", id, answer: given }));
  const { pathname = "" } = URL.parse(url) ?? {};
  const place = text("div", "message place", pathname === "/" ? "" : pathname);
  place.prepend(text("strong", "", site));
  const wholeFlow = flow && (flow.rows === 1 ? "Allow the flow" : `Allow all ${flow.rows} rows`);
  const lasting = [
    element("span", "doing", "For the rest of this session:"),
    ...(control ? [answer(`Allow ${control}`, "control")] : []),
    answer("Allow this site", "site"),
  ];

  const node = element("section", "controls approval");
  node.dataset.state = "help";
  node.ariaLabel = `${agent} asks: ${action}`;
  node.append(
    ...group("div", "heading", [
      text("span", "who", agent),
      button("Show tab", "", () => send({ type: "show", tabId })),
    ]),
    text("h2", "message", `${action}?`),
    place,
    ...(hasChanged ? [element("p", "warning", "This differs from what you allowed, which has not been done.")] : []),
    ...(note ? [text("p", "message doing", note)] : []),
    ...facts(card),
    ...group(
      "div",
      "amounts",
      group(
        "div",
        "",
        amounts.map((line) => text("p", "", line)),
      ),
    ),
    ...(flow ? flowDetails(flow) : []),
    ...group("div", "buttons", [
      answer("Decline", "decline"),
      answer(isForLeftTab ? "Allow" : "Allow once", "once", wholeFlow ? "" : "likely"),
      ...(wholeFlow ? [answer(wholeFlow, "flow", "likely")] : []),
    ]),
    ...group("div", "buttons lasting", isForLeftTab ? [] : lasting),
  );
  return { node };
}

export function showApprovalCards(): void {
  const cards = new CardList("questions", ({ id }: ApprovalCard) => id, approvalCard);
  onState(({ approvals }) => cards.show(approvals));
}
