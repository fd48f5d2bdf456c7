import type { ServerResponse } from "node:http";
import type { Json } from "./json.ts";
import type { Site } from "./site.ts";
import { until } from "./until.ts";

let remotes = 0;

/**
 * Makes a page run code of its own when the test says, on every link. Put `script` in the page. The page cannot be
 * told from one that changes by itself, and an answer also shows that whatever it sent earlier has arrived.
 */
export class Remote {
  readonly script: string;
  readonly #site: Site;
  readonly #name = `remote-${++remotes}`;
  #stream: ServerResponse | undefined;
  #runs = 0;

  constructor(site: Site) {
    this.#site = site;
    site.route(`/${this.#name}`, (_request, response) => {
      this.#stream = response.writeHead(200, { "content-type": "text/event-stream" });
      response.write("\n");
    });
    this.script = `<script>{
      const source = new EventSource("/${this.#name}");
      source.onmessage = async ({ data }) => hit("${this.#name}", { value: await (0, eval)(JSON.parse(data)) });
      addEventListener("pagehide", () => source.close());
    }</script>`;
  }

  async run(code: string): Promise<Json> {
    (await until(() => this.#stream)).write(`data: ${JSON.stringify(code)}\n\n`);
    return (await this.#site.waitFor(this.#name, ++this.#runs)).value;
  }
}
