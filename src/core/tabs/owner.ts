import type { Link } from "../../browser/links/link.ts";
import type { PageDocument } from "../../browser/page/document.ts";
import type { Deadline } from "../../primitives/deadline.ts";
import type { Mode } from "../../protocol/envelope.ts";
import type { PersonCommand } from "../../protocol/person.ts";
import type { NewEvent } from "../../store/runs/events.ts";
import type { Runtime } from "../runtime.ts";
import type { ManagedTab } from "./managed-tab.ts";
import type { RefMap } from "./ref-map.ts";

/** What a tab needs of its session. */
export interface TabOwner {
  readonly id: string;
  readonly mode: Mode;
  readonly runtime: Runtime;
  readonly refs: RefMap<PageDocument>;
  /** Whether anybody can see the browser. */
  readonly visible: boolean;
  link(deadline: Deadline): Promise<Link>;
  command(tab: ManagedTab | undefined, command: PersonCommand, note: string): void;
  record(event: NewEvent): void;
  /** Something that must outlive the daemon has changed. */
  changed(): void;
  /** What the popup shows has changed. */
  statusChanged(): void;
}
