import * as z from "zod";
import type { Obstacle } from "../../core/control/turn.ts";
import type { ManagedTabContext, SessionContext } from "../../core/gate/call-context.ts";
import { conditions, target } from "../../core/gate/fields.ts";
import { enterPage, passGate } from "../../core/gate/gate.ts";
import { defineOperation } from "../../core/gate/operation.ts";
import { conditionsHold } from "../../core/tabs/help-watcher.ts";
import { ADOPT_EXISTING, advice, field, INSPECT_ADOPTION, SYNC, WAIT_USER } from "../../protocol/advice.ts";
import { PillionError } from "../../protocol/errors.ts";
import { NOTE_LENGTH } from "../../protocol/person.ts";
import { type ApprovalOutcome, waitForApproval } from "./approval-wait.ts";

/** Waiting for the person, and asking them for help. */

export interface Waited {
  ready: boolean;
  reason?: Obstacle["reason"] | ApprovalOutcome["reason"];
  approval?: ApprovalOutcome["approval"];
  next: string;
}

export const waitUser = defineOperation({
  action: "wait_user",
  summary: "Wait until the person is done",
  fields: {},
  access: "find_tabs",
  effect: "reads",
  shell: { name: "wait-user" },
  async run({ tab_id }, context): Promise<Waited> {
    const { session, response, deadline } = context;
    const tab = session.tabs.get(tab_id ?? session.pinned ?? "");
    // A session is held also when it has no tab, or has lost the one that it names.
    if (session.held && (!tab || tab.loss)) {
      if (!(await session.waitForHandBack(deadline, deadline.waitBudgetMs))) return notDone(context, "held");
      return { ready: true, next: response.word(advice`Call ${SYNC}, and work from the page as it is.`) };
    }
    return passGate(context, "attend", { session: session.id, tab_id }, waitInTab);
  },
});

function notDone({ response }: SessionContext, reason: Obstacle["reason"]): Waited {
  return { ready: false, reason, next: response.word(advice`The person is not done: call ${WAIT_USER} again.`) };
}

async function waitInTab(inTab: ManagedTabContext): Promise<Waited> {
  const { tab, runtime, response, deadline } = inTab;
  for (;;) {
    const context = await enterPage(inTab, "attend");
    const answered = tab.control.turn.obstacle() ? undefined : await waitForApproval(context);
    if (answered) return answered;
    const obstacle = tab.control.turn.obstacle();
    if (!obstacle) {
      const next = tab.adoption?.suspension
        ? advice`The tab is suspended: adopt it again with ${INSPECT_ADOPTION} and ${ADOPT_EXISTING}.`
        : advice`Call ${SYNC}, and work from the page as it is.`;
      return { ready: true, next: response.word(next) };
    }
    if (deadline.waitBudgetMs <= 1) return notDone(inTab, obstacle.reason);
    tab.display.agentWaits();
    const endsInMs = (obstacle.until ?? Number.POSITIVE_INFINITY) - runtime.now();
    await context.waitUpTo(endsInMs, () => !tab.page || tab.control.turn.obstacle()?.reason !== obstacle.reason);
  }
}

/** Holds the tab for the person and tells them why. It returns at once, and `wait_user` awaits the outcome. */
export const requestHelp = defineOperation({
  action: "request_help",
  summary: "Ask the person to do something",
  fields: {
    message: z.string().min(1).max(NOTE_LENGTH).describe("what the person is to do"),
    targets: z.array(target).max(16).default([]).describe("nodes to outline"),
    until: conditions.default([]).describe("facts that end the request, written as for expect"),
  },
  access: "attend",
  effect: "manages",
  shell: {
    name: "request-help",
    positional: ["<message>"],
    examples: ['"Please enter the code from your phone." --targets @e7'],
  },
  async run({ message, targets, until }, inTab) {
    const context = await enterPage(inTab, "attend");
    const { session, tab, page, response, deadline } = context;
    if (!session.visible) {
      throw new PillionError("BROWSER_UNAVAILABLE", "The browser is headless, so there is nobody to ask.", {
        reason: "headless",
        retryable: false,
        recovery: advice`End the task and report what is needed, or start a session with ${field("headless", false)} (on Linux the server needs DISPLAY).`,
      });
    }
    const outlined = page.blocker ? targets : [];
    if (!page.blocker && !page.frames.obstacle && targets.length + until.length > 0) {
      const main = await context.mainDocument();
      for (const each of targets) {
        const { document, node } = await context.words.pin(main, each);
        await context.callKernel(document, "boxOf", node);
        outlined.push("ref" in node ? tab.refs.name(document, node.ref) : each);
      }
      // A condition that can never be checked is an error now, not a wait without end.
      await conditionsHold(tab, page, until, deadline);
    }
    tab.help.begin({ message, targets: outlined, until });
    page.foreground.sleep();
    page.prompts.endAgentsTurn();
    tab.display.agentWaits();
    session.changed();
    session.record({ type: "control", tab_id: tab.id, change: "help_request", note: message });
    await deadline.race((await session.link(deadline)).notify(tab.id, message));
    return { next: response.word(advice`The person has been asked: call ${WAIT_USER}.`) };
  },
});
