import type { FlowApproval } from "../../core/control/approvals.ts";
import { clip } from "../../primitives/text.ts";
import type { Flow, FlowStep } from "./format.ts";
import type { Row } from "./rows.ts";

const SHOWN_ROWS = 200;
const LINE_CHARS = 300;

/** What the person is shown when they are asked about a whole run. `rows` are those that it has still to do. */
export function flowApproval({ name, steps }: Flow, rows: Row[]): FlowApproval {
  const lineOf = ({ values }: Row): string => clip(Object.values(values).join(", "), LINE_CHARS);
  return {
    sites: new Set(),
    summary: {
      name,
      rows: rows.length,
      steps: steps.filter(({ action }) => action !== "wait" && action !== "read").map(describeStep),
      firstRows: rows.slice(0, SHOWN_ROWS).map(lineOf).filter(Boolean),
    },
  };
}

function describeStep({ action, url, target, to, key, value, values, files, checked, message }: FlowStep): string {
  const given = [url, key, message, target, to && `to ${to}`, checked === false && "off"].filter(Boolean).join(" ");
  const entered = value ?? values ?? files;
  return clip(`${action} ${given}${entered === undefined ? "" : `: ${entered}`}`, LINE_CHARS);
}
