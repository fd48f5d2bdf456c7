import { type KernelApi, type KernelMethod, READS, type ReplyFate } from "../protocol/kernel.ts";

import type { ListenerKind, ReadRequest, ViewResult } from "../protocol/reading.ts";
import { blurFocused } from "./actions/simulated-input.ts";
import { pauseWrites } from "./approvals/paused-writes.ts";
import { checkAround } from "./checks/as-seen.ts";
import { conditionCheck } from "./checks/conditions.ts";
import { focusedElement } from "./dom/flat-tree.ts";
import type { Kernel } from "./kernel.ts";
import { frameOwnerAt, framePosition } from "./kernel-port.ts";
import { invalidField } from "./recorder/page-text.ts";
import { isSigningIn } from "./recorder/sign-in.ts";
import { replyAsJson, type Thenable } from "./runtime/messages.ts";
import { clockDrift } from "./runtime/timing.ts";
import { boxToParentFrame, visibleBoxOf } from "./screenshots/boxes.ts";
import { amountsIn } from "./shown/amounts.ts";
import { scanRows } from "./tables/find.ts";
import { findPager } from "./tables/pager.ts";
import { requestedAddresses, textAt } from "./tables/sources.ts";
import { readAlerts } from "./views/alerts.ts";
import { readContent } from "./views/content.ts";
import { fileBehind, readBlob } from "./views/files.ts";
import { describeNodes, selectorPath } from "./views/nodes.ts";
import { isPageView, type ViewRecorder } from "./views/reader.ts";
import { startupOf } from "./views/startup.ts";
import { awaitQuiet } from "./waits/quiet.ts";
import { isVisibleInPage } from "./waits/visible.ts";
import { enableWords, findByWords, frameAvailability } from "./words/find.ts";

const MAX_KEPT_REPLIES = 16;
/**
 * These can reach a document while it is being parsed, and need no record of its changes. Following each node that the
 * parser adds would make a large page load several times as slowly.
 */
const NEEDS_NO_OBSERVER: ReadonlySet<KernelMethod> = new Set([
  "showStatus",
  "highlight",
  "setAgentsTurn",
  "endOngoingInput",
  "dropHiddenFocus",
  "pauseWrites",
  "markFieldsHolding",
  "reportSensitiveFields",
  "hasUnsubmittedEdits",
  "dispose",
]);

/** What the daemon finds in the global `pillion` of the kernel's world, and calls by name. */
export function createEntryPoints(kernel: Kernel) {
  const { dom, deferred } = kernel;
  const api = createApi(kernel);
  enableWords(dom);
  const replies = new Map<number, Promise<string>>();
  /** The daemon repeats a call whose answer the debugger took with it, so each `serial` runs only once. */
  const call = (method: KernelMethod, argument: unknown, serial?: number, lastReply?: ReplyFate): Promise<string> => {
    if (lastReply && !replies.has(serial ?? -1)) kernel.shown.endReply(lastReply);
    if (serial === undefined || READS.has(method)) return run(method, argument);
    const reply = replies.get(serial) ?? run(method, argument);
    replies.set(serial, reply);
    if (replies.size > MAX_KEPT_REPLIES) replies.delete(Math.min(...replies.keys()));
    return reply;
  };
  const run = (method: KernelMethod, argument: unknown): Promise<string> => {
    if (!NEEDS_NO_OBSERVER.has(method)) dom.mutations.start();
    dom.mutations.invalidate();
    return replyAsJson(dom.refs, () => Reflect.apply(api[method], undefined, [argument]));
  };
  return {
    kernel,
    call: (...args: Parameters<typeof call>): Thenable<string> => deferred.replyFirst(call(...args)),
    /** For a read: gives its reply, followed by the elements it passed that might have a closed shadow root. */
    callAndListHosts: (...args: Parameters<typeof call>): Thenable<unknown[]> =>
      deferred.replyFirst(
        deferred.read(() => call(...args)).then((reply) => [reply, ...dom.closedRoots.takeCandidates()]),
      ),
    registerFrame: (owner: Element, frameId: string): void => dom.frames.register(owner, frameId),
    addListeners: (kinds: ListenerKind[], nodes: unknown[]): void => dom.listeners.add(kinds, nodes),
    revealRoot: (root: ShadowRoot): void => dom.closedRoots.reveal(root),
  };
}

/** Connects each method that the daemon can call to the part of the kernel that carries it out. */
function createApi(kernel: Kernel): KernelApi {
  const { dom, shown, changes, pageChecker, presence, screenshots, uploads, actions } = kernel;
  return {
    // Reading
    read: (request) => readView(kernel, request),
    needsListeners: () => dom.listeners.takeQuestion(),
    readIfListenersKnown: (request) =>
      dom.listeners.takeQuestion() ? { needsListeners: true } : readView(kernel, request),
    content: (request) => readContent(dom, request),
    nodes: (refs) => describeNodes(dom, refs, kernel.finder),
    framePath(frameId) {
      const owner = dom.frames.ownerOf(frameId);
      return owner ? selectorPath(owner, kernel.finder) : [];
    },
    messages: ({ after, upTo }) => kernel.messages.between(after, upTo),
    async changes({ maxChars, late, refusal }) {
      if (late) await changes.lateWork.done;
      // The debugger's calls jump the queue, in which the page may have an answer to handle.
      await scheduler.postTask(() => undefined);
      dom.mutations.invalidate();
      return kernel.knownFocus.noteShown(changes.take(maxChars, refusal));
    },
    alerts: ({ refDigits }) => ({ text: readAlerts(dom, changes.startRead(), refDigits), startup: startupOf(dom) }),
    startup: () => startupOf(dom),
    refOf: (target) => dom.refs.refOf(dom.refs.resolve(target)),
    boxOf(target) {
      const { x, y, width, height } = dom.refs.resolve(target).getBoundingClientRect();
      return { x, y, width, height };
    },
    focusedFrame() {
      const focused = focusedElement();
      return focused && dom.frames.idOf(focused);
    },
    hasFocusedElement: () => focusedElement()?.matches("html,body:not(:read-write)") === false,

    // Targets in words
    findByWords: (request) => findByWords(dom, request),
    frameAvailability: (frameId) => frameAvailability(dom, frameId),

    // Checks
    observe: () =>
      kernel.deferred.read(() => {
        shown.startRead();
        return pageChecker.takeSnapshot();
      }),
    checkObservation(check) {
      pageChecker.createCheck(check).verify();
      // A script follows, and what it changes is the agent's own doing.
      shown.update();
      shown.beginAction({ target: undefined, commits: true });
    },
    checkAround: (request) => checkAround(kernel, request),
    checkConditions(conditions) {
      for (const condition of conditions) conditionCheck(dom, condition).verify();
    },

    // Actions
    async arm(request) {
      kernel.prompts.noteIntent(request.intent);
      const armed = kernel.proposals.noteArmed(request, await actions.arm(request));
      kernel.newWindows.noteArmed(request, armed);
      return kernel.simulatedInput.noteArmed(kernel.stepNotes.noteArmed(request, armed));
    },
    amountsAround: (frameId) => kernel.proposals.amountsAround(frameId),
    assign: (id) => actions.assign(id),
    confirm: ({ id, changesChars }) => actions.confirm(id, changesChars),
    disarm: () => actions.disarm(),
    blockInput: ({ gesture, pageStamp }) => actions.blockInput(gesture, pageStamp),
    shieldFrames: (frameIds) => dom.frames.shield(frameIds),
    removeShields: () => dom.frames.removeShields(),
    toParentFrame: ({ frameId, point, forKeys }) => kernel.actionability.toParentFrame(frameId, point, forKeys),
    listOptions: ({ owner, option, options }) =>
      kernel.customLists.listOptions(dom.refs.resolve({ ref: owner }), option, options),
    scroll(request) {
      presence.requireIdle(request.interventions);
      shown.beginScrolling();
      return kernel.scroller.scroll(request);
    },
    scrollAndCollect(request) {
      presence.requireIdle(request.interventions);
      if (request.first) shown.beginScrolling();
      return kernel.collector.scrollAndCollect(request);
    },
    clockDrift,
    takeFocus: () => window.focus(),

    // Tables
    rows: (request) => scanRows(dom, request),
    beginExport({ list, interventions }) {
      presence.requireIdle(interventions);
      return kernel.exporter.begin(list);
    },
    exportStep({ interventions }) {
      presence.requireIdle(interventions);
      return kernel.exporter.step();
    },
    exportProgress: () => kernel.exporter.progress(),
    listSurroundings: () => kernel.exporter.surroundings(),
    requestedAddresses,
    textAt,
    findPager: (sought) => findPager(dom, sought),

    // The mouse
    nodeAtPoint: (at) => actions.pointer.nodeAtPoint(at),
    pointsInParent: ({ frameId, points }) => kernel.actionability.pointsInParent(frameId, points),
    prepareWheel: (request) => kernel.wheel.prepare(request),
    dragStart: () => actions.pointer.drag.start,
    aimDrop: ({ scroll }) => actions.pointer.drag.nodeDestination.aim(scroll),
    awaitDropAtRest: () => actions.pointer.drag.nodeDestination.untilAtRest(),
    correctDrop: () => actions.pointer.drag.nodeDestination.correct(),
    expectDragInput: ({ phase, pageStamp }) => actions.pointer.drag.expect(phase, pageStamp),
    abandonDrag: ({ pageStamp }) => actions.pointer.drag.abandon(pageStamp),
    confirmDrag: () => actions.pointer.drag.confirm(),
    dragOutcome: () => actions.pointer.drag.outcome(),

    // Without the debugger
    simulateInput: (command) => kernel.simulatedInput.run(command),
    framePosition,
    registerFrameAt({ index, frameId }) {
      const owner = frameOwnerAt(index);
      if (owner) dom.frames.register(owner, frameId);
    },
    dropHiddenFocus() {
      if (document.hidden) blurFocused();
    },
    pauseWrites: (state) => pauseWrites(presence, state),
    approveNewWindows: () => kernel.newWindows.approve(),
    traverseHistory: (offset) => history.go(offset),

    // The browser's own prompts
    setAgentsTurn(isAgents) {
      kernel.prompts.setAgentsTurn(isAgents);
      if (!isAgents) kernel.clipboard.endOwnTurn();
    },
    openPermissions: () => kernel.prompts.openPermissions(),
    objectsToLeaving: (departure) => kernel.prompts.objectsToLeaving(departure),
    allowLeaving: () => kernel.prompts.allowLeaving(),

    // Flows
    setRecording: (on) => kernel.recorder.setRecording(on),
    pageText: () => kernel.stepNotes.pageText(),
    invalidField: ({ filledOnly }) => invalidField(dom, filledOnly),
    isSigningIn,

    // Files
    fileBehind: (target) => fileBehind(dom, target),
    readBlob,
    stageFiles: (files) => uploads.stageFiles(files),
    stageChunk: (chunk) => uploads.stageChunk(chunk),
    stageFrom: (input) => uploads.stageFrom(input),
    requireStaged: () => uploads.requireStaged(),
    noteChooser: (input) => uploads.noteChooser(input),
    answerChooser({ interventions }) {
      presence.requireIdle(interventions);
      uploads.answerChooser();
    },

    // Waits
    nextChange: (ms) => dom.mutations.nextChange(ms),
    isVisible: (sought) => isVisibleInPage(dom, sought),
    awaitQuiet: (request) => awaitQuiet(dom, request),

    // Screenshots
    prepareForScreenshot: (setup) => screenshots.prepare(setup),
    maskFrame: (frameId) => screenshots.maskFrame(frameId),
    restoreAfterScreenshot: () => screenshots.restore(),
    visibleBoxOf: (target) => visibleBoxOf(dom, target),
    boxToParentFrame: ({ frameId, box }) => boxToParentFrame(dom, frameId, box),

    // Secrets
    reportSensitiveFields() {
      dom.sensitive.reportAll(Infinity);
      dom.sensitive.reportStoredCredentials();
    },
    markFieldsHolding: (secrets) => dom.sensitive.addFieldsHolding(secrets),

    // The person
    showStatus: (status) => kernel.badge.showStatus(status),
    highlight: (targets) => kernel.overlay.highlight(targets),
    endOngoingInput: () => presence.endOngoingInput(),
    restoreFocus: () => presence.restoreFocus(),
    hasUnsubmittedEdits: () => kernel.unsubmittedEdits.exist(),

    setMarkers: (runs) => dom.refs.setMarkers(runs),
    dispose: () => kernel.dispose(),
  };
}

function readView(
  { dom, shown, views, changes, messages, pageChecker, knownFocus }: Kernel,
  request: ReadRequest,
): ViewResult {
  if (isPageView(request)) changes.reset();
  const moved: number[] = [];
  const recorder: ViewRecorder = request.undelivered
    ? { control: (described) => shown.recordControlIfNew(described) }
    : changes.startRead((element) => moved.push(dom.refs.refOf(element)));
  const view: ViewResult = { ...views.read(request, recorder), moved, messages: messages.count };
  if (!request.undelivered) knownFocus.noteShown(view.text);
  if (window !== top) view.hasFigures = /; (?:value=|checked)/.test(view.text) || amountsIn(view.text).length > 0;
  if (!request.observe) return view;
  return { ...view, volatile: pageChecker.takeSnapshot(), startup: window === top ? startupOf(dom) : "started" };
}
