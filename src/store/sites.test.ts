import { expect, test } from "vitest";
import { SiteModes } from "../primitives/site-modes.ts";
import { Sites } from "./sites.ts";

test("the person's most specific entry counts, and the operator can only make it stricter", () => {
  const modes = new SiteModes(
    { read_only_sites: ["bank.example"], ask_sites: ["mail.example", "wiki.example"] },
    {
      "*": "ask",
      "bank.example": "open",
      "mail.example": "read_only",
      "shop.example": "open",
      "pay.shop.example": "ask",
    },
  );
  const expected = {
    "https://www.bank.example/": "read_only",
    "https://BANK.example.:8443/": "read_only",
    "blob:https://bank.example/1": "read_only",
    "https://mail.example/": "read_only",
    "https://wiki.example/": "ask",
    "https://shop.example/": "open",
    "https://pay.shop.example/": "ask",
    "https://notshop.example/": "ask",
    "about:blank": "open",
  };
  expect(Object.fromEntries(Object.keys(expected).map((url) => [url, modes.of(url)]))).toEqual(expected);
});

test("no list opens the extension's own pages, or an address that is a script", () => {
  const sites = new Sites(["chrome-extension:", "javascript:", "file:"], []);
  expect(sites.allows("chrome-extension://abc/popup.html")).toBe(false);
  expect(sites.allows("blob:chrome-extension://abc/1")).toBe(false);
  expect(sites.allows("javascript:buy()")).toBe(false);
  expect(sites.allows("file:///srv/a.html")).toBe(true);
});
