const CODES =
  "USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD|NZD|HKD|SGD|SEK|NOK|DKK|ISK|PLN|CZK|HUF|RON|BGN|UAH|RUB|TRY|ILS|AED|SAR|QAR|KWD|EGP|ZAR|NGN|KES|INR|PKR|BDT|IDR|MYR|THB|VND|PHP|KRW|TWD|BRL|MXN|ARS|CLP|COP|PEN|BTC|ETH|USDT|USDC|kr|zł|Kč|Ft|Rs|Rp|RM";
const CURRENCY = String.raw`(?:\p{Sc}|[円元원]|(?<!\p{L})(?:${CODES})(?!\p{L})\.?)`;
const NUMBER = String.raw`\d+(?:[.,'’]\d+|\s\d{3}(?!\d))*`;
/** Cents are often set in an element of their own: `$ 19 . 99` or `$ 19 99`. */
const SPLIT_NUMBER = String.raw`${NUMBER}(?:(?:\s?[.,]\s?|\s)\d\d(?![\d:/]))?`;
const ANY_CURRENCY = new RegExp(CURRENCY, "u");
const AMOUNT = new RegExp(
  String.raw`[-−]?${CURRENCY}\s?[-−]?${SPLIT_NUMBER}|(?<![\d.,])[-−]?${NUMBER}(?:\s[.,]\d\d)?\s?${CURRENCY}(?:\s?${SPLIT_NUMBER})?`,
  "gu",
);

export function mentionsCurrency(text: string): boolean {
  return ANY_CURRENCY.test(text);
}

/** The numbers next to a currency sign or code, each with its currency. */
export function amountsIn(text: string): string[] {
  return text.replace(/\s+/g, " ").match(AMOUNT) ?? [];
}

/** Whether `text` gives the number of this amount, with or without its currency. */
export function statesAmount(text: string, amount: string): boolean {
  const digits = (part: string): string => part.replace(/\D/g, "");
  const numbers = [...(text.match(new RegExp(NUMBER, "g")) ?? []), ...amountsIn(text)].map(digits);
  const parts = amount.split(ANY_CURRENCY).filter(digits);
  return parts.some((part) => numbers.includes(digits(part)));
}
