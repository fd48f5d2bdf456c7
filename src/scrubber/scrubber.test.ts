import fc from "fast-check";
import { expect, test } from "vitest";
import { REDACTED } from "./credential-fields.ts";
import { Scrubber } from "./scrubber.ts";

const SECRET = "Zq9planted";

test("hides credential headers and keeps the others", () => {
  const headers = { Authorization: "Bearer a", "Set-Cookie": "a=b", "X-Api-Key": "k", Accept: "*/*", Author: "Ada" };
  expect(new Scrubber().headers({ ...headers, Referer: "https://ada:pw@a.test/?access_token=t&page=2" })).toEqual({
    ...headers,
    Authorization: REDACTED,
    "Set-Cookie": REDACTED,
    "X-Api-Key": REDACTED,
    Referer: `https://ada:${REDACTED}@a.test/?access_token=${REDACTED}&page=2`,
  });
});

test.each([
  `password=${SECRET}&user=kept`,
  `user=kept&login%5Bpassword%5D=${SECRET}`,
  `{"user":"kept","accessToken":"a\\"${SECRET}"}`,
  `{"credentials":{"a":["}", "${SECRET}"]},"user":"kept"}`,
  `{"user":"kept","password":"${SECRET}`,
  `--b\r\nContent-Disposition: form-data; name="otp"\r\n\r\n${SECRET}\r\n--b\r\nContent-Disposition: form-data; name="user"\r\n\r\nkept\r\n--b--`,
  `{"user":"kept","newpassword":"${SECRET}","APIToken":"${SECRET}","csrfmiddlewaretoken":"${SECRET}"}`,
  `<a href="/?user=kept&amp;token=${SECRET}">`,
  `/doku.php?id=kept&sectok=${SECRET}`,
  `/callback?key=kept&code=${SECRET}${SECRET}`,
  `/cart;jsessionid=${SECRET}#kept`,
  `/login?next=%2Fa%3Ftoken%3D${SECRET}%26user%3Dkept`,
  `<login><user>kept</user><password>${SECRET}</password></login>`,
  `<p>kept</p><input value="${SECRET}" type=hidden name="csrf_token">`,
])("hides the credential in the body %j", (body) => {
  const scrubbed = new Scrubber().body(body);
  expect(scrubbed).not.toContain(SECRET);
  expect(scrubbed).toContain("kept");
});

test("JSON stays JSON, and loses only its credential", () => {
  const plain = fc.oneof(fc.integer(), fc.stringMatching(/^[a-z "{}[\],\\]*$/));
  fc.assert(
    fc.property(fc.jsonValue(), fc.array(plain), (held, other) => {
      const value = { before: other, token: [held], after: other };
      const expected = { ...value, token: REDACTED };
      expect(JSON.parse(new Scrubber().body(JSON.stringify(value)))).toEqual(expected);
      expect(new Scrubber().data(value)).toEqual(expected);
    }),
    { seed: 5 },
  );
});

test("a known value goes in each of its spellings", () => {
  fc.assert(
    fc.property(fc.string({ unit: "grapheme" }), (tail) => {
      const scrubber = new Scrubber();
      const value = SECRET + tail;
      scrubber.learn(value);
      for (const text of [value, JSON.stringify(value), encodeURIComponent(value), `${new URLSearchParams({ value })}`])
        expect(scrubber.text(`said ${text}.`)).not.toContain(SECRET);
    }),
    { seed: 5 },
  );
});

test("the start of a known value goes where text was shortened", () => {
  const scrubber = new Scrubber();
  scrubber.learn(`${SECRET}-and-the-rest`);

  expect(scrubber.text(`Bearer ${SECRET}-an… Loading… ${SECRET}-other…`)).toBe(
    `Bearer ${REDACTED}… Loading… ${SECRET}-other…`,
  );
});

test("a page with many sensitive values does not make it forget a stored secret", () => {
  const scrubber = new Scrubber();
  scrubber.keep("stored-secret");

  for (let count = 0; count < 1_000; count++) scrubber.learn(`value-${count}`);

  expect(scrubber.text("stored-secret value-0 value-999")).toBe("‹hidden› value-0 ‹hidden›");
});
