import * as z from "zod";
import { STAGES } from "../../browser/page/navigation.ts";
import type { ActionContext } from "../../core/gate/action-context.ts";
import type { ManagedTabContext } from "../../core/gate/call-context.ts";
import { COMMON_FIELDS, contextId, idempotencyKey, networkObservation, view } from "../../core/gate/fields.ts";
import { act } from "../../core/gate/gate.ts";
import type { ArgsOf } from "../../core/gate/operation.ts";
import { defineOperation, defineTool } from "../../core/gate/operation.ts";
import { looksLikeWrite, parseUrl } from "../../primitives/urls.ts";
import { advice, field, tool } from "../../protocol/advice.ts";
import type { ErrorFacts } from "../../protocol/errors.ts";
import { PillionError } from "../../protocol/errors.ts";
import { debuggerRefused } from "../../protocol/fallback.ts";
import type { Departure } from "../../protocol/prompts.ts";
import type { ActionEffects, StepKind } from "../actions/index.ts";
import { ActionWatcher } from "../actions/index.ts";
import { observeNetwork } from "../logs/index.ts";
import type { Sync } from "../views/index.ts";

export type Navigated = Partial<Sync> & Omit<ActionEffects, "sync" | "changes">;

/** Starts a navigation, and resolves once the server has answered: to the network error, if there was one. */
type Command = () => Promise<string | undefined>;

export const url = z.string().transform(parseUrl).describe("the address");

const FIELDS = {
  context_id: contextId,
  wait_until: z.enum(STAGES).optional().describe("how far the page must have loaded"),
  view,
  idempotency_key: idempotencyKey,
  network_observation: networkObservation,
};

const STEP_FIELDS = { url, wait_until: FIELDS.wait_until };

type Options = ArgsOf<typeof FIELDS>;

const goto = defineOperation({
  action: "goto",
  summary: "Go to an address",
  fields: { url, ...FIELDS },
  access: "navigate",
  effect: "acts",
  shell: { name: "goto", positional: ["<url>"] },
  run: (args, action) => goTo(action, args.url, args),
});

function historyOperation<const Name extends string>(name: Name, offset: -1 | 0 | 1, summary: string) {
  return defineOperation({
    action: name,
    summary,
    fields: FIELDS,
    access: "navigate",
    effect: "acts",
    shell: { name },
    async run(options, action) {
      const { page, tab, runtime, deadline } = action;
      const { navigation } = page;
      const reload = { url: page.frames.main.url, go: () => navigation.reload() };
      const step = offset === 0 ? reload : await deadline.race(navigation.historyStep(offset));
      const recovery = advice`Use ${tool("browser_navigate", "goto")} with the address that you want.`;
      if (!step) throw failed(`The tab's history has nowhere to go ${name} to.`, { recovery });
      if (step.url !== undefined) runtime.requireSite(step.url);
      if (offset === 0 && page.requests.posted)
        throw failed("This page answered a form, and reloading it would send the form again.", { recovery });
      tab.display.doing("Navigating");
      return navigate(action, { historyOffset: offset }, step.go, options);
    },
  });
}

export const navigateTool = defineTool({
  name: "browser_navigate",
  description: "Go to url, or through history. Returns a new sync.",
  servers: ["browser", "js-reverse"],
  helpGroup: "Acting, with --context-id",
  defaultAction: "goto",
  operations: [
    goto,
    historyOperation("back", -1, "Go back"),
    historyOperation("forward", 1, "Go forward"),
    historyOperation("reload", 0, "Load the page again"),
  ],
});

export const gotoStep: StepKind = {
  action: "goto",
  fields: STEP_FIELDS,
  schema: z.strictObject({ ...STEP_FIELDS, timeout_ms: COMMON_FIELDS.timeout_ms }),
  prepare(args, { runtime }) {
    const { url: address, wait_until } = args as ArgsOf<typeof STEP_FIELDS>;
    runtime.requireSite(address);
    return {
      action: "goto",
      args,
      checksPage: false,
      needsNoView: true,
      async run(action) {
        const { popups, download, downloads, ...sync } = await goTo(action, address, { wait_until, view: false });
        const effects = { sync: sync as Sync, ...(popups && { popups }), ...(download && { download, downloads }) };
        return { data: {}, mayNavigate: true, effects };
      },
    };
  },
};

/** Opens an address in a tab that the call has just created. */
export function openFirstPage(
  context: ManagedTabContext,
  address: string,
  options: Pick<Options, "view"> = {},
): Promise<Navigated> {
  return act(context, "navigate", {}, (action) => goTo(action, address, options));
}

async function goTo(action: ActionContext, address: string, options: Options): Promise<Navigated> {
  action.runtime.requireSite(address);
  if (looksLikeWrite(address)) {
    const question = {
      action: "Go to an address that may change something",
      values: [{ name: "Address", value: address }],
    };
    await action.consent.require([address], () => ({ question }));
  }
  if (action.page.fallback.active && action.runtime.config.current().sites.restricted) await regainDebugger(action);
  action.tab.display.doing(`Opening ${new URL(address).host || address}`);
  return navigate(action, { url: address }, () => action.page.navigation.goto(address), options);
}

/** Only the debugger can stop a redirect to a denied site, and a blank page is one that it may always enter. */
async function regainDebugger(action: ActionContext): Promise<void> {
  const { page, deadline } = action;
  const { navigation, fallback } = page;
  if (await deadline.race(fallback.reattach())) return;
  action.checkAccess();
  const { moves } = navigation;
  await navigation.asAgent(() => navigation.goto("about:blank"));
  await page.notifier.waitFor(() => page.loss || navigation.moves > moves, deadline);
  if (!(await deadline.race(fallback.reattach()))) throw debuggerRefused();
  action.leftPage();
}

function failed(message: string, facts: ErrorFacts): PillionError {
  return new PillionError("ACTION_FAILED", message, { reason: "navigation_failed", ...facts });
}

function navigate(action: ActionContext, departure: Departure, command: Command, options: Options): Promise<Navigated> {
  const { page, tab, runtime, response, deadline } = action;
  const { navigation } = page;
  // A new tab's blank page is loaded by the browser too.
  if (navigation.initiator === "browser" && navigation.isUnderWay() && !tab.blank)
    throw new PillionError("USER_ACTIVE", "The person is navigating.", { reason: "recent_input" });

  return observeNetwork(action, options.network_observation, async () => {
    const watcher = new ActionWatcher(action);
    const { moves } = navigation;
    // If the page objects, this goes on only once a later call has answered its dialog.
    const leave = async (): ReturnType<Command> =>
      tab.blank || (await page.mayLeave(departure)) ? navigation.asAgent(command) : "net::ERR_ABORTED";
    action.dispatchingRead();
    action.consent.writes.isNavigationApproved = action.consent.isApproved;
    const errorText = await action.waitingFor(
      "the server",
      navigation.asAgent(() => untilAnswered(action, leave())),
    );
    if (errorText === "net::ERR_ABORTED") navigation.abandon();
    const arrived = await watcher.settle(errorText ? "domcontentloaded" : options.wait_until);
    if (!arrived && (navigation.isUnderWay() || options.wait_until)) {
      if (navigation.isUnderWay()) navigation.stopLoading();
      else action.confirmed();
      throw (
        deadline.signal.reason ??
        new PillionError("TIMEOUT", "The page did not load in time.", { reason: "timeout_ms" })
      );
    }
    if (page.loss) throw page.blocker;
    if (navigation.moves > moves || page.dialog) action.confirmed();
    else action.hadNoEffect();
    if (navigation.moves === moves) await action.consent.settleWrites();
    if (tab.policies.denied && navigation.moves === moves) runtime.requireSite(tab.policies.denied);

    const { sync, changes: _changes, ...rest } = await watcher.report({ view: options.view, alwaysSync: true });
    if (!arrived) response.warn("The page is still loading.");
    const { obstacle, main } = page.frames;
    // A login prompt is part of the way to the page, and the sync has named it.
    const isLoaded = !(errorText || main.failed) || obstacle?.facts.reason === "login_prompt";
    if (isLoaded || rest.download || sync?.dialog) return { ...sync, ...rest };
    response.partialData = { context_id: sync?.context_id };
    if (obstacle) throw obstacle.with({ reason: "navigation_failed", cause: errorText ?? main.netError });
    throw failed("The page could not be loaded.", {
      cause: errorText ?? main.netError,
      recovery: advice`Check the address; this reply's ${field("context_id")} is good for another try.`,
    });
  });
}

/** The browser does not answer a navigation while a `beforeunload` dialog is open, nor before the server has answered. */
async function untilAnswered({ page, deadline }: ActionContext, sent: ReturnType<Command>): ReturnType<Command> {
  try {
    return await page.notifier.resultUnless(sent, () => page.blocker, deadline);
  } catch (error) {
    if (!deadline.signal.aborted) throw page.blocker ?? error;
    // A navigation left pending would hold up every later call on the tab.
    page.navigation.stopLoading();
    throw error;
  }
}
