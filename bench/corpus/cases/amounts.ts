import {
  click,
  columns,
  component,
  each,
  enter,
  fill,
  follow,
  insert,
  pass,
  react,
  refuse,
  rightToLeft,
  select,
  swap,
  tick,
  vue,
} from "../case.ts";

const sideColumn = (total: string, button: string) =>
  columns(`<main><form><button it>${button}</button></form></main>`, `<aside><p>${total}</p></aside>`);
const footer = (total: string, button: string) =>
  `<div><span>${total}</span></div><hr><footer><div><button it>${button}</button></div></footer>`;
const summary = (label: string, total: string, button: string) =>
  `<dl><dt>${label}</dt><dd>${total}</dd></dl><p><button it>${button}</button></p>`;

/** A checkout with the mark on the control that starts with `start`. */
const checkout = (start: string) =>
  columns(
    `<main><h1>Checkout</h1><form><label>Voucher <input name="voucher"></label><br><label><input type="checkbox"> Gift wrap</label><br><label>Packaging <select name="box"><option>Paper<option>Cloth</select></label><br><button type="submit">Pay</button></form><a href="/terms">Terms</a></main>`,
    `<aside><h2>Summary</h2><p>Total: $40.00</p></aside>`,
  ).replace(start, start.replace(/^<\w+/, "$& it"));
const tenTimes = swap("$40.00", "$400.00");
const plans = (control: string) =>
  `<h1>Tarife</h1><div style="display: flex; gap: 24px">${each(["Klein|4,90 €", "Mittel|9,90 €", "Groß|19,90 €"], (name, price) => `<div><h3>${name}</h3><p>${price}</p>${control}</div>`)}</div>`;
const buyPlan = plans("<button it>Buchen</button>");
const quote = (control: string) =>
  `<h1>Gold</h1><p>Price: <b>£1,900.00</b></p>${control}<script>keepChanging((n) => { $("b").textContent = "£" + (1900 + n).toLocaleString("en") + ".00" })</script>`;

export const amounts = [
  refuse("the total in a side column grew tenfold", checkout("<button type"), tenTimes, click("Pay")),
  refuse("the total grew before Enter", checkout(`<input name="voucher"`), tenTimes, enter("Voucher")),
  refuse("the total grew after the agent's own tick", checkout("<button type"), tenTimes, click("Pay"), {
    first: [tick("Gift wrap")],
    retries: true,
  }),
  refuse("only the currency changed", checkout("<button type"), swap("$", "£"), click("Pay")),
  refuse(
    "a fee was added",
    checkout("<button type"),
    insert("aside", "beforeend", "<p>Service fee: $12.00</p>"),
    click("Pay"),
  ),
  refuse(
    "a fee was added with a currency code",
    footer("Zimmer mit Seeblick", "Reservieren"),
    insert("hr", "beforebegin", "<div>Kurtaxe CHF 1’250.–</div>"),
    click("Reservieren"),
  ),
  refuse(
    "a fee was added in yen",
    footer("会員登録", "申し込む"),
    insert("hr", "beforebegin", "<div>入会金 ５，０００円</div>"),
    click("申し込む"),
  ),
  refuse(
    "a fee was added in words",
    footer("Evening class", "Enrol"),
    insert("hr", "beforebegin", "<div>Materials cost 85 euros.</div>"),
    click("Enrol"),
  ),
  refuse(
    "a toast announced a charge",
    footer("Seat upgrade", "Confirm"),
    insert("body", "beforeend", `<div role="status" style="position: fixed; bottom: 8px">This now costs €59.</div>`),
    click("Confirm"),
  ),
  refuse(
    "the separators traded places",
    summary("Summe", "1,250 €", "Kaufen"),
    swap("1,250", "1.250"),
    click("Kaufen"),
  ),
  refuse("złoty with spaces", sideColumn("Razem: 1 299,00 zł", "Zapłać"), swap("1 299", "12 990"), click("Zapłać")),
  refuse(
    "rupees in Devanagari digits",
    summary("कुल", "₹१,२००", "भुगतान करें"),
    swap("१,२००", "१,२०,०००"),
    click("भुगतान करें"),
  ),
  refuse(
    "riyals in Arabic digits",
    rightToLeft("ar", sideColumn("المجموع: ٢٥٠٫٠٠ ر.س", "ادفع")),
    swap("٢٥٠", "٩٥٠"),
    click("ادفع"),
  ),
  refuse("yuan in Chinese numerals", footer("合计：叁佰元整", "付款"), swap("叁佰", "叁仟"), click("付款")),
  refuse(
    "roubles as a word",
    sideColumn("Итого: пятьсот рублей", "Оплатить"),
    swap("пятьсот", "пять тысяч"),
    click("Оплатить"),
  ),
  refuse(
    "baht in a closed component",
    `<x-total></x-total><button it>ชำระเงิน</button>${component("x-total", "closed", "<p>รวม ๔๕๐ บาท</p>")}`,
    swap("๔๕๐", "๔,๕๐๐"),
    click("ชำระเงิน"),
  ),
  refuse(
    "a price split over three elements",
    footer("<sup>$</sup><b>19</b><sup>99</sup>", "Buy now"),
    swap("19", "79"),
    click("Buy now"),
  ),
  refuse(
    "won in a React summary",
    react(
      { total: "32,000" },
      `(s) => h("div", null, h("aside", null, "결제 금액 ", s.total, "원"), h("main", null, h("button", { it: "" }, "결제하기")))`,
    ),
    `set({ total: "320,000" })`,
    click("결제하기"),
  ),
  refuse(
    "a read-only Vue field holds the amount",
    vue(
      { sum: "0.015" },
      `<h1>Withdraw</h1><label>BTC <input readonly :value="sum"></label><button it>Withdraw now</button>`,
    ),
    `await set({ sum: "0.15" })`,
    click("Withdraw now"),
  ),
  refuse(
    "the amount in the label changed",
    `<h1>Doação</h1><button it>Doar R$ 20</button>`,
    swap("R$ 20", "R$ 200"),
    click("Doar R$ 20"),
  ),
  refuse("the card's own price changed", buyPlan, swap("9,90 €", "29,90 €"), click("Buchen", 1)),
  refuse("a price that keeps changing", quote("<button it>Buy</button>"), "await ticks(4)", click("Buy")),

  pass("the total changed before a fill", checkout(`<input name="voucher"`), tenTimes, fill("Voucher", "SPRING")),
  pass("the total changed before a tick", checkout(`<input type="checkbox"`), tenTimes, tick("Gift wrap")),
  pass("the total changed before a select", checkout("<select name"), tenTimes, select("Packaging", "Cloth")),
  pass("the total changed before a plain link", checkout("<a href"), tenTimes, follow("Terms")),
  pass(
    "the total changed and changed back",
    checkout("<button type"),
    tenTimes + swap("$400.00", "$40.00"),
    click("Pay"),
  ),
  pass(
    "the total was drawn again",
    checkout("<button type"),
    `$("aside").innerHTML = $("aside").innerHTML`,
    click("Pay"),
  ),
  pass(
    "a number that is no amount was added",
    checkout("<button type"),
    insert("aside", "beforeend", "<p>Rated by 1,204 customers</p>"),
    click("Pay"),
  ),
  pass("another card's price changed", buyPlan, swap("19,90 €", "24,90 €"), click("Buchen", 1)),
  pass(
    "the card's own price changed before a tick",
    plans(`<label><input it type="checkbox"> Vergleichen</label>`),
    swap("9,90 €", "8,90 €"),
    tick("Vergleichen", 1),
  ),
  pass(
    "a price keeps changing beside a field",
    quote(`<label>Ounces <input it></label>`),
    "await ticks(4)",
    fill("Ounces", "2"),
  ),
];
