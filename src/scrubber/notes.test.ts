import { expect, test } from "vitest";
import { hideInNote } from "./notes.ts";

test.each([
  ["428571", "428571"],
  ["4285", "4285"],
  ["the code is 428 571, hurry", "428"],
  ["G code 42857193.", "42857193"],
  ["my password is tulip if it asks", "tulip"],
  ["Passwort: tulpe und dann weiter", "tulpe"],
  ["the PIN for the card is 4285 ok", "4285"],
  ["log in with Tr0ub4dor&3 please", "Tr0ub4dor"],
  ["pay with 4111 1111 1111 1111", "1111"],
])("a note hides the secret in %s", (note, secret) => {
  expect(hideInNote(note)).not.toContain(secret);
});

test.each([
  "Use the blue one",
  "I entered the password, go on",
  "Take order #428571 or ORD-428571, not 10042",
  "Pay at most $125000 or 1,250.00 by 2027-03-01",
  "2027-03-01",
  "Send Report2027.pdf to Ada2@example.com",
  "3",
])("a note keeps %s", (note) => {
  expect(hideInNote(note)).toBe(note);
});
