import fc from "fast-check";
import { expect, test } from "vitest";
import { IdSource } from "./contexts.ts";
import { TabControl } from "./tab-control.ts";

const ongoing = fc.constantFrom("editing", "composing", "keys_held", "dragging", null);
const frame = fc.integer({ min: 1, max: 2 });

const happening = fc.oneof(
  fc.record({ type: fc.constant("input"), frame, ongoing }),
  fc.record({ type: fc.constantFrom("disengage", "navigate"), frame }),
  fc.record({
    type: fc.constantFrom("hold", "help", "helped", "hand_back", "done", "stop", "resume", "unknown", "scroll"),
  }),
  { weight: 3, arbitrary: fc.record({ type: fc.constant("time"), ms: fc.constantFrom(1, 300, 649, 650, 10_000) }) },
  { weight: 4, arbitrary: fc.record({ type: fc.constantFrom("look", "issue") }) },
  { weight: 4, arbitrary: fc.record({ type: fc.constant("act"), age: fc.nat(2) }) },
);

function admits(control: TabControl, context: string | undefined): boolean {
  return control.state !== "stopped" && !control.turnRefusal() && !control.contexts.refusal(context);
}

test("an action is admitted exactly when the agent has control and has looked since anything happened", () => {
  let admitted = 0;
  const property = fc.property(
    fc.constantFrom("target", "strict"),
    fc.array(happening, { maxLength: 60, size: "max" }),
    (policy, happenings) => {
      let now = 0;
      const control = new TabControl(() => now, new IdSource("era"));
      // The model knows nothing of contexts: only when each thing last happened.
      const person = {
        busy: new Map<number, string>(),
        lastInput: -Infinity,
        holding: false,
        helping: false,
        stopped: false,
      };
      let lastUpset = -1;
      let look = { generation: control.contexts.generation, at: -1 };
      const contexts: { id: string; lookedAt: number }[] = [];
      const leave = (document: number) => {
        if (/keys_held|dragging/.test(person.busy.get(document) ?? "")) person.lastInput = now;
        person.busy.delete(document);
        control.turn.setOngoingInput(document, null);
      };
      // The person's turn ends only once neither their hold nor a help request is left.
      const end = (what: "holding" | "helping") => {
        person[what] = false;
        if (!person.holding && !person.helping) Object.assign(person, { busy: new Map(), lastInput: -Infinity });
      };

      for (const [at, event] of happenings.entries()) {
        if (["input", "navigate", "hold", "help", "stop", "unknown"].includes(event.type)) lastUpset = at;
        if (event.type === "input") {
          control.turn.setOngoingInput(event.frame, event.ongoing);
          control.intervene();
          person.lastInput = now;
          if (event.ongoing) person.busy.set(event.frame, event.ongoing);
          else person.busy.delete(event.frame);
        } else if (event.type === "disengage" || event.type === "navigate") {
          leave(event.frame);
          if (event.type === "navigate") control.contexts.revoke("document_changed");
        } else if (event.type === "hold") {
          control.hold();
          person.holding = true;
        } else if (event.type === "help") {
          control.requestHelp("Help");
          person.helping = true;
        } else if (event.type === "helped" && person.helping) {
          control.helpConditionsMet();
          person.helping = false;
        } else if (event.type === "hand_back") {
          control.handBack();
          end("holding");
        } else if (event.type === "done") {
          control.endRequest();
          end("helping");
        } else if (event.type === "stop") {
          control.stop();
          if (person.helping) end("helping");
          person.stopped = true;
        } else if (event.type === "resume") {
          control.resume();
          person.stopped = false;
        } else if (event.type === "unknown") control.contexts.revoke("unknown_outcome");
        else if (event.type === "scroll") control.turn.scroll();
        else if (event.type === "time") now += event.ms;
        else if (event.type === "look") look = { generation: control.contexts.generation, at };
        else if (event.type === "issue") {
          const issued = control.issue(policy, look.generation);
          if (issued) contexts.unshift({ id: issued.context_id, lookedAt: look.at });
        } else if (event.type === "act") {
          const context = contexts[event.age];
          const held = person.holding || person.helping;
          const free = !person.stopped && !held && person.busy.size === 0 && now - person.lastInput >= 650;
          const fresh =
            context !== undefined &&
            (lastUpset < 0 || context.lookedAt > lastUpset) &&
            (policy === "target" || event.age === 0);
          const isAdmitted = admits(control, context?.id);
          if (isAdmitted !== (free && fresh)) return false;
          admitted += Number(isAdmitted);
        }
      }
      return true;
    },
  );

  fc.assert(property, { seed: 1, numRuns: 1_000 });
  expect(admitted).toBeGreaterThan(100);
});

test("a help request whose conditions hold does not lift the person's own hold", () => {
  const control = new TabControl(() => 0, new IdSource("era"));
  control.hold();
  control.requestHelp("Help");
  control.helpConditionsMet();
  expect(control.state).toBe("held");
});
