import type { Operation, ShellVerb, Tool } from "../core/gate/operation.ts";
import { serveApprovals } from "../core/sessions/approval-cards.ts";
import type { Sessions } from "../core/sessions/sessions.ts";
import { hideStoredSecrets } from "../core/tabs/stored-secrets.ts";
import { ACTIONS, interactTool, readStep } from "../features/actions/index.ts";
import { FILE_ACTIONS } from "../features/files/index.ts";
import { flowTool, followAgent, serveRecordButton } from "../features/flows/index.ts";
import { inspectFromStart, REVERSE_TOOLS } from "../features/js-reverse/index.ts";
import { logOf, logsTool } from "../features/logs/index.ts";
import { gotoStep, navigateTool } from "../features/navigation/index.ts";
import { runOpsTool } from "../features/runs/index.ts";
import { screenshotTool } from "../features/screenshots/index.ts";
import { executeJsTool, jobOpsTool } from "../features/scripts/index.ts";
import { sessionTool } from "../features/sessions/index.ts";
import { exportRows, SCAN_OPERATIONS } from "../features/tables/index.ts";
import { tabLifecycleTool } from "../features/tabs/index.ts";
import { diffTool, extractTool, scanTool } from "../features/views/index.ts";
import { waitStep, waitTool } from "../features/waits/index.ts";
import { REVERSE_CLIENT } from "../protocol/clients.ts";

/** The one place that knows all the features. */

const ALL_ACTIONS = [...ACTIONS, ...FILE_ACTIONS, exportRows] as const;
const STEP_KINDS = [...ALL_ACTIONS.map(({ step }) => step), gotoStep, waitStep, readStep];

export const TOOLS = [
  sessionTool<(typeof ALL_ACTIONS)[number]>(STEP_KINDS),
  navigateTool,
  interactTool(ALL_ACTIONS, STEP_KINDS),
  extractTool,
  diffTool,
  scanTool(SCAN_OPERATIONS),
  screenshotTool,
  waitTool,
  executeJsTool,
  logsTool,
  jobOpsTool,
  runOpsTool,
  tabLifecycleTool,
  flowTool(STEP_KINDS),
  ...REVERSE_TOOLS,
] as const;

/** Starts what has to follow a tab from its first page on, before any call asks for it. */
export function watchSessions(sessions: Sessions): void {
  sessions.onEverySession((session) => {
    if (session.starter.startsWith(REVERSE_CLIENT)) inspectFromStart(session);
    session.onEveryTab(hideStoredSecrets);
    session.onEveryTab(logOf);
    followAgent(session);
  });
  serveRecordButton(sessions);
  serveApprovals(sessions);
}

/** A tool's shell verbs: those of single operations, and the one that covers several. */
export function verbsOf({
  operations,
  shell,
}: Tool): (ShellVerb & { summary: string; action?: string | undefined; operations: Operation[] })[] {
  const own = operations.flatMap((operation) => {
    const { shell: verb, summary, action } = operation;
    return verb ? [{ ...verb, summary, action, operations: [operation] }] : [];
  });
  const covered = operations.filter(({ action = "" }) => shell?.actions?.includes(action) ?? true);
  return shell ? [{ ...shell, operations: covered }, ...own] : own;
}
