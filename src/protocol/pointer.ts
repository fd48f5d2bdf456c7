import type { DeliveryReport, NodeTarget, Point } from "./kernel.ts";

/** What the kernel does for the mouse: clicks, hovers, the wheel and drags. */

export type MouseButton = "left" | "middle" | "right";

/** The key that, held on the release of a click, keeps any tab that it opens behind the one in front. */
export type NewTabModifier = "Control" | "Meta";

/** A point in a frame's client coordinates. With `capture`, all that lies there must be as in that screenshot. */
export interface ClientPoint {
  point: Point;
  capture?: string | undefined;
}

/** Where on its node the pointer goes. `offset` is from the node's top left corner. */
export type Position = { offset: Point } | ClientPoint;

export type Side = "before" | "after";

interface Pointing {
  /** Without one, the kernel finds a point that takes the input. */
  position?: Position | undefined;
  /** `KeyboardEvent.key` of each key that is held meanwhile. */
  modifiers?: string[] | undefined;
}

export type PointerIntent = Pointing &
  (
    | { kind: "click"; clicks: number; button: MouseButton; behind?: NewTabModifier | undefined }
    /** `reveals` marks a hover that Pillion adds by itself, to bring out the real target. */
    | { kind: "hover"; reveals?: boolean }
    | { kind: "wheel"; delta: Point }
    /**
     * The press that begins a drag. `drag` numbers the drag, which may span frames. With `prepareOnly` the start, and
     * the `path` of offsets if possible, are brought into sight and nothing is sent.
     */
    | { kind: "drag"; drag: number; path?: Point[] | undefined; prepareOnly?: boolean }
    /** Checks where a drag is to end, before it begins. Nothing is sent. */
    | { kind: "drop"; drag: number; side?: Side | undefined }
  );

export type DragPhase = "press" | "move" | "release";

export type PointerGesture = { point: Point; modifiers?: string[] | undefined } & (
  | { input: "click"; clicks: number; button: MouseButton; behind?: NewTabModifier | undefined }
  | { input: "move" }
  | { input: "wheel"; delta: Point }
  | { input: "drag"; phase: DragPhase }
);

/** Where a dragged item of a list has ended up. */
export interface Placement {
  /** Counted from 1. */
  position: number;
  of: number;
  /** The text of its neighbours. */
  after?: string | undefined;
  before?: string | undefined;
}

export interface DragOutcome {
  item?: Placement | undefined;
  /** How far a node that is no item of a list has moved. */
  movedBy?: Point | undefined;
  /** The item is not on the side of the destination that was asked for. */
  misplaced: boolean;
}

export interface WheelRequest {
  target?: NodeTarget | undefined;
  sideways: boolean;
  /** The agent has named a point or a modifier, which only a wheel can honour. */
  required: boolean;
  /** The agent has named no direction or amount, which for anything but a map in full sight asks to see the target. */
  mayMeanReveal: boolean;
}

export interface PointerApi {
  /** The node that takes input at a point, or the child frame that holds the point. */
  nodeAtPoint(at: ClientPoint): { ref: number } | { frameId: string; point: Point };
  /** Converts points of a child frame to the coordinates of this one, whatever lies over them. */
  pointsInParent(request: { frameId: string; points: Point[] }): Point[];
  /** The node to turn the wheel over, or null where scrolling needs no wheel. */
  prepareWheel(request: WheelRequest): Promise<NodeTarget | null>;
  /** Where the press of the drag goes, and where the corner of its node was then. */
  dragStart(): { point: Point; corner: Point };
  /** Where the drop is to be. Only with `scroll` is that point sure to be in sight. */
  aimDrop(request: { scroll: boolean }): Point;
  /** Resolves once the items around the destination have stopped sliding. */
  awaitDropAtRest(): Promise<void>;
  /** The points that the pointer has to pass before the drag can end. None if it can end where it is. */
  correctDrop(): Point[];
  /**
   * Runs the drag's checks and returns the stamp for its next input. The first frame to be asked chooses it.
   * `followsPointer` says that the drag is well under way, and that the browser's own drag and drop has not taken it over.
   */
  expectDragInput(request: { phase: DragPhase; pageStamp?: number | undefined }): {
    pageStamp: number;
    followsPointer: boolean;
  };
  /** Takes the drag back, and returns the stamp for the release that the browser still needs. */
  abandonDrag(request: { pageStamp?: number | undefined }): Promise<number>;
  confirmDrag(): Promise<DeliveryReport>;
  dragOutcome(): Promise<DragOutcome>;
}
