/**
 * Writes the signs and names of currencies, as `Intl` has them, to `src/injected/shown/currencies.ts`. Asking `Intl` for
 * them in every document would take a tenth of a second. Run it with `node scripts/currencies.mjs`.
 */
import { writeFileSync } from "node:fs";
import { inRepo } from "./setup/paths.mjs";

/** Each locale with its own currency, which `Intl` does not say. */
const HOME_CURRENCIES = `af-ZA:ZAR am-ET:ETB ar-AE:AED ar-EG:EGP ar-KW:KWD ar-MA:MAD ar-QA:QAR ar-SA:SAR az-AZ:AZN be-BY:BYN
  bg-BG:BGN bn-BD:BDT cs-CZ:CZK da-DK:DKK de-CH:CHF el-GR:EUR en-GB:GBP en-IN:INR en-KE:KES en-NG:NGN en-PK:PKR en-US:JPY
  es-MX:MXN es-PE:PEN fa-IR:IRR fi-FI:EUR fil-PH:PHP fr-CH:CHF fr-SN:XOF he-IL:ILS hi-IN:INR hu-HU:HUF hy-AM:AMD id-ID:IDR
  is-IS:ISK it-IT:EUR ja-JP:JPY ka-GE:GEL kk-KZ:KZT ko-KR:KRW mk-MK:MKD ms-MY:MYR nb-NO:NOK ne-NP:NPR nl-NL:EUR pl-PL:PLN
  pt-BR:BRL ro-RO:RON ru-RU:RUB sq-AL:ALL sr-RS:RSD sv-SE:SEK sw-TZ:TZS ta-IN:INR th-TH:THB tr-TR:TRY uk-UA:UAH ur-PK:PKR
  uz-UZ:UZS vi-VN:VND zh-CN:CNY zh-TW:TWD`;

/** Parts of names that say whose money it is, or are everyday words. */
const NOT_MONEY = /^(?:am[eé]ri|амери|mexic|afrik|brit|ab[dş]|aqsh|des|nam|real$|unis|usa|vsa|сша|미국|חדש)/;

/** @type {Set<string>} */
const signs = new Set();
/** @type {Set<string>} */
const names = new Set();

/** @param {string} locale @param {string} currency @param {"symbol" | "narrowSymbol" | "name"} currencyDisplay */
function spellings(locale, currency, currencyDisplay) {
  const format = new Intl.NumberFormat(locale, {
    style: "currency",
    currency,
    currencyDisplay,
    maximumFractionDigits: 0,
  });
  return [1, 2, 5, 100].flatMap((count) =>
    format
      .formatToParts(count)
      .flatMap(({ type, value }) => (type === "currency" ? value.replace(/\p{Cf}/gu, "") : [])),
  );
}

for (const pair of HOME_CURRENCIES.split(/\s+/)) {
  const [locale = "", home = ""] = pair.split(":");
  for (const sign of [...spellings(locale, home, "symbol"), ...spellings(locale, home, "narrowSymbol")])
    if (!/\p{Sc}|^[A-Z]{3}$|\s/u.test(sign)) signs.add(sign.replace(/\.$/, ""));
  const regions = new Intl.DisplayNames(locale, { type: "region" });
  for (const currency of [home, "USD", "EUR"]) {
    // "Swiss francs" gives "francs": the word that begins like the country's name says nothing of money.
    const country = currency === "EUR" ? [] : (regions.of(currency.slice(0, 2)) ?? "").toLowerCase().split(" ");
    for (const word of spellings(locale, currency, "name").flatMap((name) => name.toLowerCase().split(/[\s-]/))) {
      const isCountry = word.length > 3 && country.some((part) => part.slice(0, 2) === word.slice(0, 2));
      const isShort = word.length < 3 && /\p{sc=Latin}|\p{sc=Cyrillic}/u.test(word);
      if (!isCountry && !isShort && !NOT_MONEY.test(word) && /^[\p{L}\p{M}]+$/u.test(word)) names.add(word);
    }
  }
}

/** @param {Set<string>} words */
const listed = (words) =>
  [...words]
    .sort()
    .join(" ")
    .replace(/(.{1,100})(?: |$)/gu, "\n  $1");
writeFileSync(
  inRepo("src/injected/shown/currencies.ts"),
  `// Written by scripts/currencies.mjs from the data of Intl.

/** The signs that are made of letters. */
export const CURRENCY_SIGNS = \`${listed(signs)}\`;

export const CURRENCY_NAMES = \`${listed(names)}\`;
`,
);
