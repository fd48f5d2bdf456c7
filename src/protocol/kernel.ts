import type { ApprovalsApi, ModeSettings, Proposal, Review, SiteMode } from "./approvals.ts";
import type { ClipboardContent } from "./bridge.ts";
import type { SerializedError } from "./errors.ts";
import type { FallbackApi } from "./fallback.ts";
import type { FileApi, UploadApi, UploadIntent } from "./files.ts";
import type { FlowsApi, NotedStep } from "./flows.ts";
import type { ActivityKind, ControlStatus, OngoingInput, PersonRequest, Shortcut } from "./person.ts";
import type { NewTabModifier, PointerApi, PointerGesture, PointerIntent } from "./pointer.ts";
import type { Prompt, PromptsApi } from "./prompts.ts";
import type { ReadingApi } from "./reading.ts";
import type { ScreenshotApi } from "./screenshots.ts";
import type { TablesApi } from "./tables.ts";
import type { Words, WordsApi } from "./words.ts";

/**
 * The contract between the daemon and the kernel in each frame. Refs here are the document's own
 * numbers; the daemon maps them to the session's.
 */
export const WORLD = "pillion";
export const BINDING = "pillionSignal";

/** A key that no keyboard in use has. The kernel swallows it and reports when it arrived. */
export const PROBE_KEY = "ScreenModeNext";

/** The key whose release follows inserted text, as it does with a phone's keyboard. */
export const UNNAMED_KEY = "Unidentified";

/** Whether the browser answers this key with a paste. */
export function pastes({ key, modifiers }: KeyStroke): boolean {
  if (key === "Insert") return modifiers.includes("Shift");
  return key.toLowerCase() === "v" && (modifiers.includes("Control") || modifiers.includes("Meta"));
}

/** Stands in a view where a child frame's own view belongs. Page text never contains it. */
export const FRAME_SLOT = "\u0000";

export interface KernelOptions {
  /** To remove a kernel, even one that a dead daemon left behind, fire a DOM event of this name. The page cannot guess it. */
  disposeEventName: string;
  /** The random name of the events by which the kernel and its bridge talk. */
  bridgeName: string;
  /** Starts the names of the DOM events by which the extension reaches the kernel. It is new for each attachment. */
  portName: string;
  /** A person can see the browser, so its own `beforeunload` dialog would disturb them. */
  hasWindow: boolean;
}

export type NodeTarget = { ref: number } | { selector: string } | { words: Words };

/** Consecutive refs of a document, and the session's number for the first. */
export type RefRun = [local: number, first: number, count: number];

export interface Point {
  x: number;
  y: number;
}

export interface Box extends Point {
  width: number;
  height: number;
}

export interface Condition {
  /** Null for a ref whose document is gone. */
  node: NodeTarget | null;
  /** The target as the agent wrote it. */
  target: string;
  field: "exists" | "checked" | "text" | "value" | "attribute";
  equals: string | boolean | null;
  attribute?: string | undefined;
}

export interface ObservationCheck {
  ignoreVolatile: boolean;
  /** Under `strict`, a target must have been in the page when it was observed. */
  observedTarget?: boolean | undefined;
  /** Narrows the check to these nodes. */
  regions?: NodeTarget[] | undefined;
}

export interface KeyStroke {
  /** `KeyboardEvent.key` of the main key. */
  key: string;
  /** `KeyboardEvent.key` of each modifier held around it. */
  modifiers: string[];
}

interface Entry {
  text: string;
  /** For a stored secret, the one origin at which it may be entered. */
  secretFor?: string | undefined;
  /** How long the page may take to show the text. */
  waitMs?: number;
}

export interface FillIntent extends Entry {
  kind: "fill";
  /** The one occurrence of this text gives way, and the rest stays. */
  replace?: string | undefined;
  /** How many preliminary gestures have been sent. A later round names no target. */
  round?: number;
}

/** One character. Any but the first names no target, and follows the focus. */
export interface TypeIntent extends Entry {
  kind: "type";
  first: boolean;
  /** It is the last character, or the last before an Enter or a Tab, so the field is read back. */
  endsRun?: boolean;
  /** Somewhere in the text is a key that may send a form or press a button. */
  mayCommit: boolean;
  /** There is no target, so the focus must be where the agent has put it or was shown it. */
  needsKnownFocus?: boolean;
}

export type Intent =
  | PointerIntent
  | { kind: "check"; checked: boolean }
  | FillIntent
  | TypeIntent
  | { kind: "press"; stroke: KeyStroke; needsKnownFocus?: boolean }
  | { kind: "focus" }
  | { kind: "select_text"; text: string }
  | { kind: "select"; options: string[] };

/** An upload says for itself where its input goes. */
export type AnyIntent = Intent | UploadIntent;

/** The input that carries an intent out on its node. */
export type Gesture =
  | PointerGesture
  | { input: "key"; stroke: KeyStroke }
  /** `first` is a key that goes ahead of the text. With `keyUp` a release follows it, for pages that validate on that. */
  | { input: "text"; text: string; first?: KeyStroke | undefined; keyUp?: boolean }
  /** For controls that only a browser-drawn picker can set. */
  | { input: "assign" }
  /** The node is as asked already. */
  | { input: "none" };

export interface ArmRequest<Wanted extends AnyIntent = Intent> {
  id: number;
  intent: Wanted;
  /** Left out for keys that go wherever the focus is. */
  target?: NodeTarget | undefined;
  asSeen: boolean;
  /** The `change_id` of a refusal whose differences the agent accepts. */
  acceptChanges?: string | undefined;
  /** The page has other frames, so the reply says whether the action rests on them too. */
  hasFrames?: boolean;
  conditions: Condition[];
  observation?: ObservationCheck | undefined;
  /** The step is a flow's own, so nothing need be noted for drafting one. */
  unnoted?: boolean;
  /** Whether a hidden target may be answered with a node to hover. */
  mayHover?: boolean | undefined;
  /** The session's clipboard, if the page may have it during this action. */
  clipboard?: ClipboardContent | undefined;
  /** Set where the gesture may need the person's approval, and the reply is to have a `proposal`. */
  review?: Review | undefined;
  /** Set if any site has a mode. */
  modes?: ModeSettings | undefined;
  /** The person has already approved this step, or all that the agent does on this site. */
  isAllowed?: boolean | undefined;
  /** As for `confirm`, in case the kernel confirms the gesture unasked. */
  changesChars?: number | undefined;
  /** How many interventions in this document the daemon knows of. */
  interventions: number;
}

export interface AroundRequest extends Pick<ArmRequest, "conditions" | "acceptChanges" | "target"> {
  frameId?: string | undefined;
}

export interface NodeLabel {
  ref: number;
  role: string;
  name: string;
  /** For a node without a name: its text, or a guess at what it is for. */
  caption?: string | undefined;
  /** The text of the row, card or dialog that tells it from others of its name. */
  record?: string | undefined;
  /** A list of options that the page draws itself. */
  custom?: boolean;
  /** The action may commit, and what lies around its node goes beyond this frame. */
  restsOnPage?: boolean | undefined;
  /** The gesture only prepares the node, and the intent must be carried out again. */
  preliminary?: boolean | undefined;
}

export type ArmResult =
  /** `pageStamp` is the page's present time, with which the input must be stamped. `field` is where a frame shows what takes the keys. */
  | {
      state: "armed";
      gesture: Gesture;
      pageStamp: number;
      node: NodeLabel;
      field?: Point | undefined;
      secret?: boolean;
      proposal?: Proposal;
    }
  /** `hover` is a node that may bring out the target when the pointer is on it. */
  | { state: "waiting"; error: SerializedError; node: NodeLabel; hover?: number | undefined };

/** What the guard saw of a gesture. */
export interface DeliveryReport {
  id: number;
  delivered: boolean;
  /** The target got no click after the press, and nothing suggests that the press was all that it wanted. */
  pressOnly?: boolean;
  /** The page's own handlers may have seen an event that acts. */
  reachedPage: boolean;
  blocked?: SerializedError | undefined;
}

export interface ActionResult {
  report: DeliveryReport;
  /** Set when the input arrived but the node is not as asked. */
  error?: SerializedError | undefined;
  /** The value as the page rewrote it. */
  reformatted?: string | undefined;
  /** The field is sensitive now. Some show that only by the value that they were given. */
  secret?: boolean | undefined;
  /** What could not be confirmed. */
  warning?: string | undefined;
  changes?: string;
}

export interface ScrollRequest {
  target?: NodeTarget | undefined;
  direction?: "up" | "down" | "left" | "right" | "top" | "bottom" | undefined;
  amount?: number | undefined;
  /** A wheel has been turned over the target. This says what to do if the page has not used it. */
  afterWheel?: "scroll" | "stay" | undefined;
  interventions: number;
  refDigits: number;
  maxChars: number;
}

export interface ScrollResult {
  /** The lines now in sight. */
  lines: string[];
  atEnd: boolean;
  moved: boolean;
  /** The page has used the wheel for a purpose of its own. */
  wheelTaken?: boolean;
}

/** One step of a search or a collection. `first` stays where the list is, or where the last collection stopped. */
export interface CollectRequest extends ScrollRequest {
  untilText: string | undefined;
  collect: boolean;
  first: boolean;
}

/** `lines` are those newly collected, in the order of travel, or else those around what was found. */
export interface CollectResult extends ScrollResult {
  found: boolean;
  /** `maxChars` has run out. */
  full: boolean;
}

/** What a select that the page draws itself offers for a choice. */
export interface OptionList {
  match?: { ref: number; chosen: boolean; multiple: boolean };
  /** The visible options, if none matches. */
  labels: string[];
  /** Of a list that takes several, the chosen options that were not asked for. */
  unwanted: number[];
  searchable: boolean;
  expanded: boolean;
}

export interface QuietRequest {
  of: "dom" | "resources";
  quietMs: number;
  /** How many events still count as quiet. */
  threshold?: number | undefined;
  root?: NodeTarget | undefined;
  ignoreSelectors?: string[] | undefined;
  ignoreAttributes?: string[] | undefined;
  /** When to give up. */
  ms: number;
}

/** What the daemon can ask of a kernel. */
export interface KernelApi
  extends PromptsApi,
    ApprovalsApi,
    FallbackApi,
    FileApi,
    FlowsApi,
    PointerApi,
    UploadApi,
    ScreenshotApi,
    ReadingApi,
    WordsApi,
    TablesApi {
  /** Records the page for later whole-page checks and returns the volatile nodes. */
  observe(): string[];
  checkObservation(check: ObservationCheck): void;
  checkConditions(conditions: Condition[]): void;
  /** The child frame that has the focus, if one has. */
  focusedFrame(): string | null;
  hasFocusedElement(): boolean;
  arm(request: ArmRequest<AnyIntent>): Promise<ArmResult>;
  /** Makes this frame swallow a gesture that is meant for another. */
  blockInput(request: { gesture: Gesture; pageStamp: number }): void;
  /** Converts a point in a child frame to the coordinates of this one, and checks that nothing here covers it. */
  toParentFrame(request: { frameId: string; point: Point; forKeys?: boolean }): Point;
  /** Keeps the pointer out of child frames that have not confirmed `blockInput`. Resolves once the browser knows. */
  shieldFrames(frameIds: string[]): Promise<void>;
  removeShields(): void;
  /** The `as_seen` check for an action in another frame. `frameId` is the child frame that holds its target, if one does. */
  checkAround(request: AroundRequest): void;
  assign(id: number): void;
  /** Confirms a gesture and, given `changesChars`, reports the changes in the same round trip. A repeat gets the same answer. */
  confirm(request: { id: number; changesChars?: number | undefined }): Promise<ActionResult>;
  disarm(): void;
  listOptions(request: { owner: number; option: string | undefined; options: string[] }): OptionList;
  scrollAndCollect(request: CollectRequest): Promise<CollectResult>;
  scroll(request: ScrollRequest): Promise<ScrollResult>;
  /** Resolves at the next mutation, or after `ms`. */
  nextChange(ms: number): Promise<void>;
  isVisible(sought: NodeTarget | { text: string }): boolean;
  awaitQuiet(request: QuietRequest): Promise<boolean>;
  /** Tells the scrubber the values of all the sensitive fields, and of credentials in cookies and web storage. */
  reportSensitiveFields(): void;
  /** Makes sensitive the fields in which one of these secrets has been left. */
  markFieldsHolding(secrets: string[]): void;
  /** How far this document's clock is from the wall clock. */
  clockDrift(): number;
  takeFocus(): void;
  restoreFocus(): void;
  showStatus(status: ControlStatus | null): void;
  highlight(targets: NodeTarget[]): void;
  endOngoingInput(): void;
  hasUnsubmittedEdits(): boolean;
  boxOf(target: NodeTarget): Box;
  refOf(target: NodeTarget): number;
  /** Removes every listener, observer and mark. */
  dispose(): void;
  setMarkers(numbers: RefRun[] | null): void;
}

/** Whether the agent got what was printed for its last call. The daemon tells a kernel along with its next request. */
export type ReplyFate = "delivered" | "lost";

export type KernelMethod = keyof KernelApi;

/** The calls that read the page. They can be repeated, and pass elements which may have a closed shadow root. */
export const READS: ReadonlySet<KernelMethod> = new Set([
  "read",
  "readIfListenersKnown",
  "content",
  "prepareForScreenshot",
  "findByWords",
]);

export type KernelReply = { issued: number; title: string } & ({ value: unknown } | { error: SerializedError });

/** What a kernel tells the daemon unasked. */
export type KernelSignal =
  /** `id` is new for each document, and again when one returns from the back/forward cache. */
  | { type: "ready"; id: string; url: string; contentType: string }
  | { type: "leaving" }
  | { type: "popup_deferred"; key: NewTabModifier }
  /** The page was kept from opening a window whose first request may write to a site of this mode. */
  | { type: "window_stopped"; address: string; mode: SiteMode }
  | { type: "prompt"; prompt: Prompt }
  | { type: "loaded"; title: string }
  | { type: "delivery"; report: DeliveryReport }
  /** What `confirm` would answer, sent unasked if the gesture has ended with the release of a key. */
  | { type: "confirmed"; id: number; reply: KernelReply }
  | { type: "clock"; pageStamp: number; drift: number }
  | {
      type: "intervention";
      count: number;
      kind: ActivityKind;
      name: string;
      record?: string | undefined;
      ongoing: OngoingInput | null;
    }
  | { type: "ongoing_input"; ongoing: OngoingInput | null }
  | { type: "scrolling" }
  | { type: "step"; step: NotedStep }
  | { type: "copied"; content: ClipboardContent }
  | { type: "context_menu" }
  | { type: "traversal"; byPage: boolean; sameDocument: boolean }
  | PersonRequest
  | { type: "shortcut"; shortcut: Shortcut }
  | { type: "sensitive"; value: string };
