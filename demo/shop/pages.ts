export interface Product {
  id: string;
  name: string;
  blurb: string;
  price: string;
  /** An SVG path in a 64 by 64 box. */
  drawing: string;
}

const picture = ({ drawing }: Product) => `<svg viewBox="0 0 64 64" aria-hidden="true"><path d="${drawing}"/></svg>`;

const layout = (title: string, content: string) => `<title>${title} · Second Seat</title>
  <link rel="stylesheet" href="/shop.css">
  <header><a href="/">Second Seat</a><span>Gear for riding along</span></header>
  <main><h1>${title}</h1>${content}</main>`;

export function shelfPage(products: Product[]): string {
  const card = (product: Product) => `<article class="card" id="${product.id}">
    ${picture(product)}<h2>${product.name}</h2><p>${product.blurb}</p><p class="price">${product.price}</p>
    <a class="button" href="/checkout/${product.id}">Buy ${product.id}</a></article>`;
  return layout("New this season", `<div class="shelf">${products.map(card).join("")}</div>`);
}

/** Like many real ones, it keeps its price up to date while it is open. */
export function checkoutPage(product: Product): string {
  return layout(
    "Checkout",
    `<form class="card" method="post" action="/order/${product.id}">
      ${picture(product)}<h2>${product.name}</h2><p class="price">Total <span id="total">${product.price}</span></p>
      <label>Name <input name="name" required></label>
      <label>Address <input name="address" required></label>
      <button>Place order</button>
    </form>
    <script>
      const prices = new EventSource("/prices/${product.id}");
      prices.onopen = () => hit("watching-${product.id}");
      prices.onmessage = ({ data }) => {
        total.textContent = data;
        hit("repriced-${product.id}");
      };
    </script>`,
  );
}

export function receiptPage(product: Product, orderNumber: number): string {
  return layout(
    "Thank you",
    `<div class="card">${picture(product)}<p>Order ${orderNumber}: ${product.name}, ${product.price}.</p>
      <a href="/">Keep shopping</a></div>`,
  );
}
