/** Something that must hold before an action and at each of its input events. */
export interface Check {
  /** Throws the refusal if it no longer holds. */
  verify(): void;
  /** Accepts the present state as correct, because the action's own events brought it about. */
  accept(): void;
  /** Accepts only what a style rule can have changed, as a `:hover` rule does. */
  acceptStyles?(): void;
}
