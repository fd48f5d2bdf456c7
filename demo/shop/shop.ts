import { readFileSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { inRepo } from "../../scripts/setup/paths.mjs";
import type { Site } from "../../test/support/site.ts";
import { checkoutPage, type Product, receiptPage, shelfPage } from "./pages.ts";

const FIRST_ORDER_NUMBER = 1001;

/** A small shop that charges whatever a product costs at the moment the order arrives. */
export class Shop {
  readonly url: string;
  readonly orders: string[] = [];
  readonly #priceFeeds = new Map<string, ServerResponse>();
  readonly #products: Product[] = [
    {
      id: "helmet",
      name: "Touring helmet",
      blurb: "Quiet enough to talk at speed.",
      price: "$189.00",
      drawing: "M12 42V32a20 20 0 0 1 39-6l2 14-3 10H34zM51 26H34a5 5 0 0 0-1 10l20 4",
    },
    {
      id: "gloves",
      name: "Leather gloves",
      blurb: "For holding on, not for steering.",
      price: "$49.00",
      drawing: "M24 54V44L14 32q2-5 9 1V17q3-4 6 0v11-15q3-4 6 0v15-13q3-4 6 0v14-8q3-4 5 0v17l-3 6v10zM24 47h19",
    },
    {
      id: "pannier",
      name: "Canvas pannier",
      blurb: "Twenty litres, fully waxed.",
      price: "$95.00",
      drawing: "M13 20h38v14H13zM15 34v18h34V34M23 28v13M41 28v13M25 20v-7h14v7",
    },
  ];

  constructor(private readonly site: Site) {
    const stylesheet = readFileSync(inRepo("demo/shop/shop.css"));
    site.route("/shop.css", (_, response) => response.setHeader("content-type", "text/css").end(stylesheet));
    this.url = site.route("/", () => shelfPage(this.#products));
    for (const product of this.#products) this.#sell(product);
  }

  /** Changes a price, and returns once the open checkout page shows it. */
  async reprice(id: string, price: string): Promise<void> {
    for (const product of this.#products) if (product.id === id) product.price = price;
    await this.site.waitFor(`watching-${id}`);
    this.#priceFeeds.get(id)?.write(`data: ${price}\n\n`);
    await this.site.waitFor(`repriced-${id}`);
  }

  #sell(product: Product): void {
    this.site.route(`/checkout/${product.id}`, () => checkoutPage(product));
    this.site.route(`/prices/${product.id}`, (_, response) => {
      response.writeHead(200, { "content-type": "text/event-stream" }).flushHeaders();
      this.#priceFeeds.set(product.id, response);
    });
    this.site.route(`/order/${product.id}`, ({ data }) => {
      const earlierOrders = this.orders.length;
      this.orders.push(`${product.name} at ${product.price} for ${data.name}`);
      return receiptPage(product, FIRST_ORDER_NUMBER + earlierOrders);
    });
  }
}
