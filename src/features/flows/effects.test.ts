import { expect, test } from "vitest";
import type { TrackedRequest } from "../../browser/page/requests.ts";
import type { Session } from "../../core/sessions/session.ts";
import type { ManagedTab } from "../../core/tabs/managed-tab.ts";
import { mayCommit } from "./commits.ts";
import { RowEffects } from "./effects.ts";
import type { PlannedStep } from "./plan.ts";
import { eventsOf } from "./session-events.ts";

const STEPS = [{ action: "goto" }, { action: "fill" }, { action: "click" }].map(
  (source) => ({ source, mayCommit: mayCommit(source) }) as PlannedStep,
);
const TAB = { page: { frames: { documents: [{ frame: { url: "https://shop.test/new" } }] } } } as ManagedTab;

/** A row of which so many steps have begun, and whose page has then sent these writes. */
function rowAfter(steps: number, ...writes: Partial<TrackedRequest>[]): RowEffects {
  const session = { onEveryTab: () => undefined } as unknown as Session;
  const effects = new RowEffects(session, STEPS, () => undefined);
  for (let index = 0; index < steps; index++) effects.begin(index);
  for (const write of writes)
    eventsOf(session).emit("requested", TAB, { type: "Fetch", method: "POST", ...write } as TrackedRequest);
  return effects;
}

test.each([
  ["before any of its values is entered", 1, false],
  ["with its values in the form", 2, true],
])("a row that is left to the person %s", (_when, steps, mayBeSaved) => {
  const effects = rowAfter(steps);
  expect(effects.mayBeSaved(true)).toBe(false);
  effects.leaveToPerson();
  expect(effects.mayBeSaved(true)).toBe(mayBeSaved);
});

test("another site's refusal counts only where the row's own site was sent nothing", () => {
  const refused = { url: "https://store.test/rows", status: 422 };
  expect(rowAfter(3, refused).rejected).toMatchObject(refused);
  expect(rowAfter(3, refused, { url: "https://shop.test/rows", status: 201 }).rejected).toBeUndefined();
  expect(rowAfter(3, { url: "https://tracker.test/", error: "net::ERR_CONNECTION_REFUSED" }).rejected).toBeUndefined();
});
