import { expect, test } from "vitest";
import { Adoption } from "./adoption.ts";

const claim = { owner: "session", lease: "lease" };
const at = (generation: number) => ({ ...claim, generation, outOfBand: false });

test("an answer that a later document has overtaken is no regression, and the next one like it is", () => {
  const adoption = new Adoption(claim);
  const answer = adoption.expectLeaseState();
  adoption.compare(at(1));
  answer(at(0));
  expect(adoption.suspension).toBeUndefined();

  adoption.expectLeaseState()(at(0));
  expect(adoption.suspension).toBe("generation_regressed");
});
