import { invalid, PillionError } from "../../protocol/errors.ts";
import type { ArmRequest, Intent } from "../../protocol/kernel.ts";
import { conditionCheck } from "../check/conditions.ts";
import { asSeen } from "../check/shown.ts";
import { contains } from "../dom/flat-tree.ts";
import { resolve } from "../dom/refs.ts";
import { aim } from "./aim.ts";
import { aimAtDestination, Drag } from "./drag.ts";
import type { Plan } from "./plan.ts";

let latest: Drag | undefined;

/** Checks both ends, and plans the press. The drag begins once the guard has let that through. */
export function planDrag(source: Element, { to }: Extract<Intent, { kind: "drag" }>, request: ArmRequest): Plan {
  const { id, conditions, interventions } = request;
  const destination = resolve(to);
  if (contains(source, destination)) throw invalid("to", "to is the dragged node itself, or a part of it.");
  const seen = request.asSeen ? asSeen(destination, { spends: false, conditions }) : undefined;
  const checks = [...(seen ? [seen] : []), ...conditions.map((condition) => conditionCheck(condition))];
  for (const check of checks) check.verify();
  aimAtDestination(destination);
  const from = aim(source);
  return {
    gesture: { input: "drag", phase: "grab", point: from },
    prepare(): void {
      for (const check of checks) check.accept();
      latest = new Drag({ id, source, destination, from, checks, asSeen: seen, interventions });
    },
  };
}

export function currentDrag(): Drag {
  if (!latest) throw new PillionError("CANCELLED", "The drag was called off.");
  return latest;
}

export function interceptDrag(event: Event): boolean {
  return latest?.intercept(event) ?? false;
}
