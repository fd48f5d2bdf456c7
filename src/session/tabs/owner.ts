import type { Deadline } from "../../browser/deadline.ts";
import type { Link } from "../../browser/links/link.ts";
import type { PageDocument } from "../../browser/tab/document.ts";
import type { Mode } from "../../contract/envelope.ts";
import type { PersonCommand } from "../../contract/person.ts";
import type { NewEvent } from "../../store/runs/events.ts";
import type { RefBook } from "../ref-book.ts";
import type { Runtime } from "../runtime.ts";
import type { TaskTab } from "./task-tab.ts";

/** What a tab needs of its session. */
export interface Owner {
  readonly id: string;
  readonly mode: Mode;
  readonly runtime: Runtime;
  readonly refs: RefBook<PageDocument>;
  /** Whether anybody can see the browser. */
  readonly visible: boolean;
  link(deadline: Deadline): Promise<Link>;
  command(task: TaskTab | undefined, command: PersonCommand, note: string): void;
  record(event: NewEvent): void;
  /** Something that must outlive the daemon has changed. */
  changed(): void;
  /** What the popup shows has changed. */
  statusChanged(): void;
}
