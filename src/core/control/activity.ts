import { LIMITS } from "../../protocol/limits.ts";
import type { ActivityKind, PersonCommand } from "../../protocol/person.ts";

export interface Activity {
  kind: ActivityKind | Exclude<PersonCommand, "done">;
  /** The control's role and name, or for a navigation its address. Never a value. */
  name?: string;
  /** What the person wrote on handing back. */
  note?: string;
  at: string;
}

/** What the person has done since the agent last heard. */
export class ActivityLog {
  #entries: Activity[] = [];
  #complete = true;

  /** Returns false for more of the same, such as another letter in one field. */
  add(entry: Activity): boolean {
    const last = this.#entries.at(-1);
    const repeats =
      last?.kind === entry.kind && last.name === entry.name && (entry.kind === "edit" || entry.kind === "key");
    if (repeats) this.#entries.pop();
    this.#entries.push(entry);
    if (this.#entries.length > LIMITS.activity) {
      this.#entries.shift();
      this.markGap();
    }
    return !repeats;
  }

  markGap(): void {
    this.#complete = false;
  }

  peek(): { activity: Activity[]; history_complete: boolean } {
    return { activity: [...this.#entries], history_complete: this.#complete };
  }

  clear(): void {
    this.#entries = [];
    this.#complete = true;
  }
}
