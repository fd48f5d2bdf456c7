import fc from "fast-check";
import { expect, test } from "vitest";
import { isCredentialLabel } from "./credential-names.ts";
import { REDACTED } from "./placeholder.ts";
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

test.each([
  `Authorization: Bearer ${SECRET}`,
  `sent bearer ${SECRET} again`,
  `Authorization: Basic ${SECRET}==`,
  `got eyJhbGciOiJIUzI1NiJ9.e30.${SECRET}`,
  `ghp_${SECRET}a1B2c3D4e5F6g7H8`,
  `[@e1 textbox; value="PORT=80\\nDB_PASSWORD=${SECRET}\\nHOST=db"]`,
  `DB_PASSWORD=p(a);&]${SECRET} SMTP_PASS="two ${SECRET}"`,
  `export API_KEY="${SECRET}"`,
  `theme=dark; sessionid=${SECRET}`,
  `db:\n  password: ${SECRET}`,
  `-----BEGIN OPENSSH PRIVATE KEY-----\n${SECRET}\n${SECRET}AAAA\n-----END`,
  `https://a.test/reset/MQ/c4f9a1-${SECRET}8e7d6c/`,
  `/users/confirm-email?t=${SECRET}8e7d6c`,
  `/wp-login.php?action=rp&key=${SECRET}x7Yb2`,
  `/cb?oobCode=${SECRET}`,
  `/cb?sig=${SECRET}x7Yb2`,
  `/cb?ticket=ST-1856339-${SECRET}x7Yb2`,
])("a reply loses the credential in %j", (text) => expect(new Scrubber().text(text)).not.toContain(SECRET));

test.each([
  "Forgot password? The bearer of bad news. Bearer authentication",
  "function signIn(password: string, token = getToken()) { return { token: user.token2, secret: hash(x1) }; }",
  "Auth: OAuth2, Signature: RSA-SHA256, Token: ERC-20, PWD=/home/ada",
  "DB_PASSWORD=$DB_PASSWORD MAX_TOKENS=4096 TOKEN_COUNT=1200",
  "https://docs.test/document/d/1BxiMVs0XRA5nFMdKvBdBZjgmUUqptlbs74OgvE2upms/edit?key=PROJ-1234&code=GB",
  "https://git.test/ada/engine/commit/9d2efd0c4f9a18e7d6c5b4a39281706f5e4d3aaa?ticket=4711&next_page_token=abc",
  "/login?next=/orders/ORD-10042",
])("a reply keeps %j", (text) => expect(new Scrubber().text(text)).toBe(text));

test("a name that only mentions a credential hides nothing", () => {
  const data = { tests: { pass: 41 }, token: { symbol: "ETH", price: 3 }, token_count: 12, next_page_token: "abc" };
  const held = { token: { type: "user", value: SECRET, extra: { password: 1234 } }, pass: 8642, pin: 123 };
  const left = {
    token: { type: "user", value: REDACTED, extra: { password: REDACTED } },
    pass: REDACTED,
    pin: REDACTED,
  };
  const scrubber = new Scrubber();
  expect([data, held].map((each) => scrubber.data(each))).toEqual([data, left]);
  expect([data, held].map((each) => JSON.parse(scrubber.body(JSON.stringify(each))))).toEqual([data, left]);
});

test("a label asks for a credential, in many languages, or only mentions one", () => {
  const asking = `Password|Confirm new password|Enter code|Confirmation code|Social Security number|Recovery phrase|PIN|API key|CVV
    |Enter the OTP that was sent to your mobile number ending in 12|Paste your personal access token here to continue
    |Kennwort|Bestätigungscode|Code de vérification|Mot de passe|Contraseña|Código de verificación|Senha|Codice di sicurezza
    |Hasło|Şifre|Пароль|Код подтверждения|Одноразовый код|密码|验证码|パスワード|認証コード|비밀번호|인증번호|كلمة المرور|पासवर्ड|Mật khẩu|Mã xác minh`;
  const mentioning = `Key|Author|PIN code|Email signature|Token name|Token amount|Pass mark|Auth method|auth-email|Code|Promo code
    |Search by name or PIN|Password hint|Boarding pass|Postleitzahl|Code postal|Palabra clave|Enter your promo code
    |Tell us what went wrong, and please never include a password`;
  const labels = (list: string) => list.split("|").map((label) => label.trim());
  expect(labels(asking).filter((label) => !isCredentialLabel(label))).toEqual([]);
  expect(labels(mentioning).filter(isCredentialLabel)).toEqual([]);
});

const token = fc.stringMatching(/^[A-Za-z0-9]{16,40}$/).map((random) => `${random.slice(0, 8)}7q${random.slice(8)}`);

test("a value is hidden on the origin where it was learned, and nowhere else", () => {
  fc.assert(
    fc.property(token, fc.lorem(), (value, words) => {
      const scrubber = new Scrubber();
      scrubber.learn(value, "https://a.test/form");
      const text = `${words} ${value}.`;
      expect(scrubber.at(["https://b.test/", "https://a.test/other"]).text(text)).toBe(`${words} ${REDACTED}.`);
      expect(scrubber.at(["https://a.test:8443/"]).text(text)).toBe(text);
      expect(scrubber.forStore.text(text)).not.toContain(value);
    }),
    { seed: 5 },
  );
});

test("a short or ordinary password changes no text, and stays out of credential-named fields", () => {
  const ordinary = fc.oneof(
    fc.constantFrom("admin", "password", "London", "administrator", "пароль", "123456", "100000", "hidden"),
    fc.stringMatching(/^[A-Za-z0-9]{1,5}$/),
  );
  fc.assert(
    fc.property(ordinary, fc.lorem(), (value, words) => {
      const scrubber = new Scrubber();
      scrubber.learn(value, "https://a.test/");
      const text = `${words} ${value}, https://a.test/${value}/?q=${value}`;
      expect(scrubber.text(text)).toBe(text);
      expect(scrubber.body(`log=${value}&pwd=${value}`)).toBe(`log=${value}&pwd=${REDACTED}`);
    }),
    { seed: 5 },
  );
});

test("a stored address keeps no token, wherever it stands and whatever it is called", () => {
  const name = fc.stringMatching(/^[a-z]{1,8}$/);
  fc.assert(
    fc.property(token, name, (value, called) => {
      const tails = [
        `/${value}/`,
        `?${called}=${value}`,
        `?a=1&${called}=${value}==`,
        `#${called}=${value}`,
        `?${value}`,
      ];
      for (const tail of [...tails, `?to=${encodeURIComponent(`/x?${called}=${value}`)}`]) {
        const stored = new Scrubber().forStore.text(`Went to https://a.test/orders${tail}`);
        expect(stored).toContain("https://a.test/orders");
        expect(stored).not.toContain(value);
      }
    }),
    { seed: 5 },
  );
  const plain = "https://a.test/orders/ORD-10042/edit.php?page=2&sort=name#top saved as /tmp/x7Yb2Qa9/a.pdf";
  expect(new Scrubber().forStore.text(`${plain} https://a.test/?n=482913`)).toBe(
    `${plain} https://a.test/?n=${REDACTED}`,
  );
});

test("scrubbing twice changes nothing more", () => {
  const piece = fc.constantFrom(
    "token",
    "PASSWORD",
    "=",
    ": ",
    "?",
    "&",
    "/",
    "/reset",
    "Bearer ",
    "https://a.test",
    SECRET,
    "482913",
    " ",
  );
  fc.assert(
    fc.property(fc.array(piece, { maxLength: 12 }), (pieces) => {
      const once = new Scrubber().text(pieces.join(""));
      expect(new Scrubber().text(once)).toBe(once);
    }),
    { seed: 5, numRuns: 500 },
  );
});
