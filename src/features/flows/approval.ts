import type { FlowApproval } from "../../core/control/approvals.ts";
import { clip } from "../../primitives/text.ts";
import { HIDDEN_VALUE } from "../../protocol/approvals.ts";
import { asksForSecret } from "../../scrubber/credential-names.ts";
import type { Flow, FlowStep } from "./format.ts";
import type { Row } from "./rows.ts";
import { placeholdersIn } from "./template.ts";

const SHOWN_ROWS = 200;
const LINE_CHARS = 300;

/** What the person is shown when they are asked about a whole run. `rows` are those that it has still to do. */
export function flowApproval({ name, steps }: Flow, rows: Row[]): FlowApproval {
  const secretParams = steps.filter(entersSecret).flatMap(({ value }) => placeholdersIn(String(value)));
  const names = Object.keys(rows[0]?.values ?? {});
  const hidden = new Set([...secretParams, ...names.filter(asksForSecret)]);
  const lineOf = ({ values }: Row): string => {
    const cells = Object.entries(values).map(([param, value]) => (hidden.has(param) ? HIDDEN_VALUE : value));
    return clip(cells.join(", "), LINE_CHARS);
  };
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

/** The later pages of a flow have not been loaded yet, so the words of its target or its prompt are all there is to go by. */
function entersSecret({ target, message, value }: FlowStep): boolean {
  const words = String(target ?? message ?? "").replace(/[^\p{L}\p{M}\p{N}]+/gu, " ");
  return value !== undefined && asksForSecret(words);
}

function describeStep(step: FlowStep): string {
  const { action, url, target, to, key, value, values, files, checked, message } = step;
  const given = [url, key, message, target, to && `to ${to}`, checked === false && "off"].filter(Boolean).join(" ");
  const entered = entersSecret(step) ? HIDDEN_VALUE : (value ?? values ?? files);
  return clip(`${action} ${given}${entered === undefined ? "" : `: ${entered}`}`, LINE_CHARS);
}
