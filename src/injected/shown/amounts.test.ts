import { expect, test } from "vitest";
import { amountsAt, amountsIn } from "./amounts.ts";

test("finds an amount as Intl writes it, in any locale and display", () => {
  const pairs =
    "ar-SA:SAR bg-BG:BGN cs-CZ:CZK de-CH:CHF de-DE:EUR en-IN:INR fa-IR:IRR fr-FR:EUR he-IL:ILS hu-HU:HUF id-ID:IDR ja-JP:JPY ko-KR:KRW nb-NO:NOK pl-PL:PLN pt-BR:BRL ru-RU:RUB th-TH:THB tr-TR:TRY uk-UA:UAH vi-VN:VND zh-CN:CNY";
  for (const [locale, currency] of pairs.split(" ").map((pair) => pair.split(":"))) {
    for (const currencyDisplay of ["symbol", "narrowSymbol", "code"] as const) {
      const format = new Intl.NumberFormat(locale, {
        style: "currency",
        currency,
        currencyDisplay,
        maximumFractionDigits: 0,
      });
      for (const text of [7, 1_234_567].map(format.format)) expect(amountsIn(`Total: ${text}!`), text).toHaveLength(1);
    }
  }
});

test.for([
  ["2 × $5.00 and −€3", ["$5.00", "−€3"]],
  ["Qty 2 $5", ["$5"]],
  ["only 20,- kr/md", ["20,- kr"]],
  ["5 US dollars or 3万円です", ["5 US dollars", "3万円"]],
  ["合计99元", ["99元"]],
  ["Total 1,200.50", ["1,200.50"]],
  ["3 items, 12.50 MB, v1.20, 04.01.2027, 10:30, 99.95%", []],
] as const)("%s", ([text, amounts]) => {
  expect(amountsIn(text)).toEqual(amounts);
});

test("a piece of an amount is known by what stands beside it", () => {
  expect(amountsAt({ before: "Total $", text: "19", after: "99" })).toEqual({ amounts: ["$ 19 99"], rest: "¤" });
  expect(amountsAt({ before: "19", text: "€", after: "" }).amounts).toEqual(["19 €"]);
  expect(amountsAt({ before: "Seats", text: "19", after: "left" }).amounts).toEqual([]);
});
