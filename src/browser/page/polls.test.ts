import { expect, test } from "vitest";
import { Polls, shapeOf } from "./polls.ts";

const at = (startedAt: number, body = "") => ({ shape: shapeOf("POST", `/ajax?t=${startedAt}`, body), startedAt });

test("a request that the page sends twice with no input is a poll, and another body to that address is not", () => {
  const polls = new Polls();
  polls.started(at(0, "action=heartbeat"), false, []);
  expect(polls.includes(at(1, "action=heartbeat"))).toBe(false);
  polls.started(at(15_000, "action=heartbeat"), false, []);
  expect(polls.includes(at(30_000, "action=heartbeat"))).toBe(true);
  expect(polls.includes(at(30_000, "action=save"))).toBe(false);
});

test("saves that each follow an input are never a poll, however alike and regular", () => {
  const polls = new Polls();
  for (let time = 0; time < 10_000; time += 920) {
    polls.noteInput(time);
    polls.started(at(time + 5), false, []);
    polls.ended(at(time + 5), time + 900);
  }
  expect(polls.includes(at(0))).toBe(false);
});

test("a timer's request is a poll once it keeps overtaking the last, until an input sends one, and a long poll once it is renewed", () => {
  const timer = new Polls();
  timer.noteInput(0);
  timer.started(at(300), true, [at(100)]);
  expect(timer.includes(at(300))).toBe(false);
  timer.started(at(500), true, [at(100), at(300)]);
  expect(timer.includes(at(500))).toBe(true);
  timer.noteInput(600);
  timer.started(at(610), true, []);
  expect(timer.includes(at(610))).toBe(false);

  const long = new Polls();
  long.noteInput(1_000);
  long.ended(at(0), 1_010);
  long.started(at(1_012), true, []);
  expect(long.includes(at(1_012))).toBe(true);
});
