import { mkdirSync, writeFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { BUTTON, CLICK, fakeSession } from "../../test/support/in-process-daemon.ts";
import { flowApproval } from "../features/flows/approval.ts";
import { parseFlow } from "../features/flows/format.ts";
import type { Answer, ApprovalCard, PersonModes, Reach } from "../protocol/approvals.ts";
import { configPath } from "../store/config.ts";

/** What becomes of a page's requests under site modes. The page is at shop.test. */

async function setUp(modes: PersonModes) {
  const fake = await fakeSession();
  const { session, page, runtime, click } = fake;
  const link = session.liveLink!;
  const shown = { cards: [] as ApprovalCard[] };
  link.showApprovals = (state) => Object.assign(shown, state);
  runtime.browsers.emit("link", link);
  const setModes = (modes: PersonModes) => {
    link.personModes = modes;
    link.emit("approval", { event: "modes", modes });
  };
  setModes(modes);
  const sent = vi.spyOn(page, "send");
  let requests = 0;
  return {
    ...fake,
    shown,
    setModes,
    answer: (answer: Answer) => link.emit("approval", { event: "answer", card: shown.cards[0]?.id ?? "", answer }),
    /** Returns a function that says what has become of the request. */
    post(url: string) {
      const requestId = String(++requests);
      const request = { url, method: "POST", headers: { Origin: "https://shop.test" } };
      page.fire("Fetch.requestPaused", { requestId, request, frameId: "main", resourceType: "Fetch" });
      return () => {
        const [method = ""] = sent.mock.calls.find(([, params]) => params?.requestId === requestId) ?? [];
        return { "Fetch.continueRequest": "sent", "Fetch.failRequest": "refused" }[method] ?? "held";
      };
    },
    act(reach: Reach) {
      const proposal = { reach, name: "Pay", record: "" };
      page.kernel.arm = () => ({ state: "armed", gesture: CLICK, pageStamp: Date.now(), node: BUTTON, proposal });
      page.kernel.amountsAround = () => [];
      vi.spyOn(fake.tab.policies.writesOf(fake.tab.page!), "mayMissWrites").mockResolvedValue(false);
      return click();
    },
  };
}

test("a hold or a help request lets no page write to a stricter site, and only real input does", async () => {
  const { post, tab, page } = await setUp({ "bank.test": "read_only" });
  tab.control.hold();
  expect(post("https://bank.test/pay")()).toBe("refused");
  page.personClicks();
  expect(post("https://bank.test/pay")()).toBe("sent");
});

test("nor does real input, in a page where the agent has run a script", async () => {
  const { post, page, call, context_id, observation_id } = await setUp({ "bank.test": "read_only" });
  await call("browser_execute_js", { script: "1", context_id, observation_id, timeout_ms: 200 });
  page.personClicks();
  expect(post("https://bank.test/pay")()).toBe("refused");
});

test("allowing changes to fields allows no write that follows a link", async () => {
  const { post, act, answer, shown } = await setUp({ "shop.test": "ask" });
  await act("edit");
  post("https://shop.test/save");
  answer("control");
  await act("edit");
  expect(post("https://shop.test/save")()).toBe("sent");

  await act("link");
  expect(post("https://shop.test/delete")()).toBe("held");
  expect(shown.cards).toMatchObject([{ control: undefined }]);
});

test("a card counts the held requests and shows their queries, and one more makes a new card", async () => {
  const { post, act, shown } = await setUp({ "shop.test": "ask" });
  await act("link");
  post("https://shop.test/delete?id=1");
  const first = shown.cards[0]?.id;
  post("https://shop.test/delete?id=1");
  expect(shown.cards[0]?.id).not.toBe(first);
  post("https://shop.test/delete?id=2&access_token=abcdef0123456789");
  expect(shown.cards[0]?.code).toMatch(/^3 requests:\n2 × POST \S+id=1\nPOST \S+id=2/);
  expect(shown.cards[0]?.code).not.toContain("abcdef0123456789");
});

test.each(["popup", "config.json"])("a site that %s makes read-only gets no held or later write", async (where) => {
  const { post, act, answer, setModes, runtime } = await setUp({ "shop.test": "ask" });
  await act("edit");
  const held = post("https://shop.test/save");
  mkdirSync(runtime.home.root, { recursive: true });
  if (where === "popup") setModes({ "shop.test": "read_only" });
  else writeFileSync(configPath(runtime.home), '{"read_only_sites":["shop.test"]}');
  answer("once");
  expect([held(), post("https://shop.test/save")()]).toEqual(["refused", "refused"]);
});

test("a change of mode takes back a yes that is unused, and one for a flow", async () => {
  const { runtime, session, setModes } = await setUp({ "shop.test": "ask" });
  const { approvals } = runtime;
  const flow = { sites: new Set<string>(), summary: { name: "f", rows: 2, steps: [], firstRows: [] } };
  const request = { session: session.id, tabId: "1", url: "", sites: ["shop.test"], digest: "a" };
  const ask = (more = {}) => approvals.ask({ ...request, kind: "action", question: { action: "Pay" }, ...more });
  const forFlow = ask({ flow });
  approvals.answer(forFlow.id, "flow");
  approvals.use(forFlow);
  approvals.answer(ask().id, "once");

  setModes({ "*": "ask" });
  expect(approvals.isGranted({ ...request, flow })).toBe(false);
  expect(ask().answer).toBeUndefined();
});

test("a dialog's card lists the entries that its yes covers, and hides a PIN", async () => {
  const { page, act, call, shown, answer, post } = await setUp({ "shop.test": "ask" });
  await act("edit");
  page.fire("Page.javascriptDialogOpening", { type: "prompt", message: "Enter your PIN" });
  const { context_id } = (await call("browser_session", { action: "sync" })).data;
  const answering = call("browser_interact", { action: "dialog", accept: true, value: "4711", context_id });
  await vi.waitFor(() => expect(shown.cards).toHaveLength(1), { interval: 2 });
  expect(shown.cards[0]?.values).toContainEqual({ name: "Answer", value: "••••••" });
  expect(shown.cards[0]?.values).toContainEqual({ name: "Pay", value: "chosen" });
  answer("once");
  await answering;
  expect(post("https://shop.test/save")()).toBe("sent");
});

test("a flow's card hides what is named as a secret, or goes into a field that is", () => {
  const steps = [
    { action: "goto", url: "https://shop.test/" },
    { action: "fill", target: 'textbox "New password"', value: "{{second}}" },
    { action: "fill", target: 'textbox "PIN"', value: "4711" },
  ];
  const flow = parseFlow({ schema: "pillion.flow.v1", name: "f", params: ["name", "second", "password"], steps });
  const { summary } = flowApproval(flow, [{ number: 2, values: { name: "Ada", second: "b", password: "c" } }]);
  expect(summary.firstRows).toEqual(["Ada, ••••••, ••••••"]);
  expect(summary.steps.join()).not.toContain("4711");
});

test("after Stop in the person's browser, no session starts by its debugging port", async () => {
  const { runtime, session, call } = await fakeSession();
  session.onPersonRequest(undefined, { type: "command", command: "stop" });
  const start = () => call("browser_session", { action: "start", mode: "cdp", cdp_url: "http://browser.test" });
  const paired = vi.spyOn(runtime.browsers, "extensionsIn").mockReturnValue([session.liveLink!]);
  expect((await start()).error.code).toBe("USER_ABORTED");
  paired.mockReturnValue([]);
  expect((await start()).ok).toBe(true);
});
