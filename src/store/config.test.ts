import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { homedir, tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ConfigFile, configPath } from "./config.ts";
import { Home } from "./home.ts";

function configFrom(content: string | Buffer | object) {
  const home = new Home(mkdtempSync(join(tmpdir(), "pillion-config-")));
  onTestFinished(() => rmSync(home.root, { recursive: true }));
  writeFileSync(
    configPath(home),
    typeof content === "string" || Buffer.isBuffer(content) ? content : JSON.stringify(content),
  );
  return new ConfigFile(home).current();
}

test("a byte-order mark, CRLF, comments, trailing commas and a tilde are read as meant", () => {
  const config = configFrom('\ufeff{\r\n  "file_roots": ["~/Invoices",], // mine\r\n  "adoption": "ask",\r\n}\r\n');

  expect(config).toMatchObject({
    file_roots: [expect.stringContaining(homedir())],
    adoption: "ask",
    reveal_credentials: false,
  });
});

test.each([
  ["bank.example", "https://www.bank.example/login", true],
  ["BANK.Example", "http://bank.example:8080/", true],
  ["https://Bank.example/accounts", "https://bank.example./", true],
  [" *.bank.example ", "https://app.bank.example/", true],
  ["bänk.example", "https://xn--bnk-qla.example/", true],
  ["bank.example", "blob:https://bank.example/1", true],
  ["localhost:3000", "http://localhost:3000/", true],
  ["localhost:3000", "http://localhost:4000/", false],
  ["bank.example", "https://notbank.example/", false],
  ["bank.example", "https://bank.example@other.example/", false],
])("the site %j covers %s: %s", (site, url, covered) => {
  expect(configFrom({ deny_sites: [site] }).sites.allows(url)).toBe(!covered);
  expect(configFrom({ allow_sites: [site] }).sites.allows(url)).toBe(covered);
});

test("another scheme opens only if it is listed, and only as far as it is", () => {
  const { sites } = configFrom({ allow_sites: ["*", "file:///srv/docs"] });

  expect(
    ["https://a.example/", "file:///srv/docs/a.html", "file:///srv/docs/../key", "file:///srv/docs2"].map((url) =>
      sites.allows(url),
    ),
  ).toEqual([true, true, false, false]);
});

test.each([
  ['{"denySites": []}', 'Did you mean "deny_sites"'],
  ['{\n"deny_sites": ["a.example" "b.example"]}', "comma expected on line 2"],
  ['{"deny_sites": ["a.example"],\n"deny_sites": []}', '"deny_sites" is written twice, on line 1 and line 2'],
  ['{"deny_sites": [{"a": 1, "\\u0061": 2}]}', '"a" is written twice'],
  ["// nothing yet", "not valid JSON"],
  ['{"deny_sites": "a.example"}', "deny_sites"],
  ['{"deny_sites": ["a.example, b.example"]}', "deny_sites[0]"],
  ['{"file_roots": ["Downloads"]}', "full path"],
  ["", "empty"],
  [Buffer.from("\ufeff{}", "utf16le"), "UTF-8"],
])("%s is refused with its cause", (content, cause) => {
  expect(() => configFrom(content)).toThrow(cause);
});
