/** Something that must hold before an action and at each of its input events. */
export interface Check {
  /** Throws the refusal if it no longer holds. */
  verify(): void;
  /** Takes the present state for the right one, because the action's own events brought it about. */
  accept(): void;
  /** The same, where only style rules have had a say. */
  acceptStyles?(): void;
}
