import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, test } from "vitest";
import { readCsv } from "../support/csv.ts";
import { COSTLY_LINKS, eachLink, succeeded } from "../support/index.ts";

const NEXT = 'link "Next"';
const names = (count: number) => Array.from({ length: count }, (_, index) => `Part ${index + 1}`);
const table = (rows: string[]) =>
  `<table><tr><th>Name</th></tr>${rows.map((name) => `<tr><td>${name}</td></tr>`).join("")}</table>`;

eachLink(
  (rig) => {
    let files = 0;
    /** Opens the address and exports its list, in one call. */
    async function exportFrom(htmlOrUrl: string, fields = {}) {
      const steps = [{ action: "export_rows", output: `rows-${rig.link}-${++files}.csv`, ...fields }];
      const { started } = await rig.open(htmlOrUrl, { steps });
      const [outcome] = started.data.steps;
      return { ...outcome, started, saved: readCsv(outcome.file.path) };
    }
    /** A list of ten rows a page. `serve` may change it, or answer by itself. */
    function paged(list: string[], serve: (page: number, response) => unknown = () => undefined, last = "") {
      return rig.site.route("/paged", ({ data }, response) => {
        const page = Number(data.page ?? 1);
        if (serve(page, response) === "answered") return undefined;
        const next = page * 10 < list.length ? `<a href="?page=${page + 1}">Next</a>` : last;
        return `${table(list.slice(page * 10 - 10, page * 10))}<nav><b aria-current="page">${page}</b> ${next}</nav>`;
      });
    }
    const endless = (count: number, failsAt = -1) => {
      rig.site.route("/more", async ({ data }, response) => {
        const from = Number(data.from);
        // The last rows take longer than the export watches a quiet list.
        if (from === 60) await sleep(1_000);
        response.writeHead(from === failsAt ? 500 : 200).end(JSON.stringify(names(count).slice(from, from + 20)));
      });
      return `<div id="list"></div><div id="end">…</div><script>
        let loading = false;
        async function load() {
          if (loading) return;
          loading = true;
          const answer = await fetch("/more?from=" + list.children.length);
          if (answer.ok) for (const name of await answer.json())
            list.insertAdjacentHTML("beforeend", '<div class="card" style="height: 90px"><h3>' + name + '</h3><span class="price">5 €</span></div>');
          loading = false;
        }
        new IntersectionObserver(([{ isIntersecting }]) => isIntersecting && load()).observe(end);
      </script>`;
    };

    test("a paged list reaches the file whole, in one call with a short reply", async () => {
      const { saved, started, ...outcome } = await exportFrom(paged(names(34)), { next: NEXT });
      expect(saved.map(({ Name }) => Name)).toEqual(names(34));
      expect(outcome).toMatchObject({
        columns: ["Name"],
        count: 34,
        complete: true,
        rows: [["Part 1"], ["Part 2"], ["Part 3"]],
      });
      expect(JSON.stringify(started).length).toBeLessThan(900);
    });

    test("a list that gains a row, loops back, fails part-way, has pages left or was begun late is not complete", async () => {
      const growing = names(25);
      const cases = [
        [() => paged(growing, (page) => page === 2 && growing.unshift("New")), NEXT, /changed while/, 25],
        [() => paged(names(25), undefined, `<a href="?page=1">Next</a>`), NEXT, /came back/, 25],
        [
          () => paged(names(25), (page, response) => page === 2 && response.writeHead(500).end("Sorry") && "answered"),
          NEXT,
          /failed to load/,
          10,
        ],
        [() => paged(names(25)), undefined, /more pages/, 10],
        [() => `${paged(names(25))}?page=2`, NEXT, /began after/, 15],
      ] as const;
      for (const [serve, next, why, count] of cases) {
        const { complete, evidence, saved } = await exportFrom(serve(), { next });
        expect
          .soft({ complete, evidence, count: saved.length })
          .toEqual({ complete: false, evidence: expect.stringMatching(why), count });
      }
    });

    describe("a paged list that states no total", () => {
      /** The same list, drawn by a script from JSON. */
      function fetched(list: string[], serve: (page: number) => unknown, method = "GET") {
        rig.site.route("/parts", ({ data }, response) => {
          const page = Number(data.page);
          serve(page);
          const parts = list.slice(page * 10 - 10, page * 10).map((name) => ({ name }));
          response.writeHead(200).end(JSON.stringify({ parts, more: page * 10 < list.length, at: performance.now() }));
        });
        return `<table><thead><tr><th>No.<th>Name<tbody id="rows"></table><button id="next" onclick="turn()">Next</button><script>
          let page = 0;
          async function turn() {
            const { parts, more } = await (await fetch("/parts?page=" + ++page, { method: "${method}" })).json();
            rows.innerHTML = parts.map(({ name }, index) => "<tr><td>" + (index + 1) + "<td>" + name).join("");
            next.disabled = !more;
          }
          turn();
        </script>`;
      }
      const BUTTON = 'button "Next"';

      test.for([
        ["documents", paged, NEXT, 2],
        ["documents", paged, NEXT, 3],
        ["JSON", fetched, BUTTON, 2],
        ["JSON", fetched, BUTTON, 3],
      ] as const)("in %s is not complete if a row that was read is removed (%$)", async ([, serve, next, before]) => {
        const list = names(34);
        const remove = (page: number) => void (page === before && list.length === 34 && list.splice(3, 1));
        const outcome = await exportFrom(serve(list, remove), { next });
        expect(outcome).toMatchObject({ complete: false, evidence: expect.stringMatching(/changed while/), count: 33 });
      });

      test("in JSON is complete if it stays as it is", async () => {
        const html = fetched(names(34), () => undefined);
        expect(await exportFrom(html, { next: BUTTON })).toMatchObject({ complete: true, count: 34 });
      });

      test("is not known to be complete if its pages come by POST, which is not sent again", async () => {
        const asked: number[] = [];
        const html = fetched(names(24), (page) => asked.push(page), "POST");
        const outcome = await exportFrom(html, { next: BUTTON });
        expect(outcome).toMatchObject({ complete: false, evidence: expect.stringMatching(/no total/), count: 24 });
        expect(asked).toEqual([1, 2, 3]);
      });

      test("is complete if it turns its pages without the server", async () => {
        const turn = `document.querySelector('table').innerHTML = '${table(["Nut", "Bolt"])}'; disabled = true`;
        const html = `${table(names(3))}<button onclick="${turn}">Next</button>`;
        expect(await exportFrom(html, { next: BUTTON })).toMatchObject({ complete: true, count: 5 });
      });
    });

    test("a paged list that states its total is asked for each page once", async () => {
      const asked: number[] = [];
      const url = rig.site.route("/counted", ({ data }) => {
        const page = asked.push(Number(data.page ?? 1));
        const rows = names(15).slice(page * 10 - 10, page * 10);
        return `<p>15 parts</p>${table(rows)}${page === 1 ? `<a href="?page=2">Next</a>` : ""}`;
      });
      expect(await exportFrom(url, { next: NEXT })).toMatchObject({ complete: true, count: 15 });
      expect(asked).toEqual([1, 2]);
    });

    test("a list that draws an error in place of its next page is not complete", async () => {
      rig.site.route("/rows", (_request, response) => response.writeHead(500).end());
      const html = `${table(names(3))}<button onclick="fetch('/rows').then(() => { document.querySelector('tbody').innerHTML = '<tr><td>Could not load'; disabled = true })">Next</button>`;
      expect(await exportFrom(html, { next: 'button "Next"' })).toMatchObject({ complete: false, count: 3 });
    });

    test("merged cells under two header rows reach the file", async () => {
      const { saved } = await exportFrom(`<table><tr><th rowspan="2">Region<th colspan="2">2026<tr><th>H1<th>H2
        <tr><td rowspan="2">North<td>1<td>2<tr><td colspan="2">closed</table>`);
      expect(saved).toEqual([
        { Region: "North", "2026 / H1": "1", "2026 / H2": "2" },
        { Region: "North", "2026 / H1": "closed", "2026 / H2": "closed" },
      ]);
    });

    test("an endless list of cards is read to its end, and is not complete if a load fails", async () => {
      const whole = await exportFrom(endless(70));
      expect(whole.saved).toEqual(names(70).map((title) => ({ title, price: "5 €" })));
      expect(whole.complete).toBe(true);
      expect(await exportFrom(endless(70, 40))).toMatchObject({ complete: false, count: 40 });
    });

    test("a scan gives rows, or writes any format to a file in which formulas stay text", async () => {
      const cells = ["=1+1", "@SUM(A1)", "-5", "Größe, &quot;東京&quot;"];
      const agent = await rig.open(table(cells));
      const scan = async (fields) => succeeded(await agent.call("browser_scan", fields)).data;

      expect(await scan({ format: "rows" })).toEqual({
        columns: ["Name"],
        count: 4,
        rows: [["=1+1"], ["@SUM(A1)"], ["-5"], ['Größe, "東京"']],
      });
      const csv = await scan({ format: "rows", output: `${rig.link}.csv` });
      expect(readCsv(csv.file.path).map(({ Name }) => Name)).toEqual(["'=1+1", "'@SUM(A1)", "-5", 'Größe, "東京"']);
      const json = await scan({ format: "rows", output: `${rig.link}.json` });
      expect(JSON.parse(readFileSync(json.file.path, "utf8"))[0]).toEqual({ Name: "=1+1" });
      const text = await scan({ format: "text", output: `${rig.link}.txt` });
      expect(readFileSync(text.file.path, "utf8")).toContain("東京");

      const again = await agent.call("browser_scan", { format: "rows", output: `${rig.link}.csv` });
      expect(again.error.message).toContain("exists already");
      expect((await agent.call("browser_scan", { format: "rows", output: "rows.xlsx" })).error.message).toContain(
        ".csv",
      );
    });
  },
  { links: COSTLY_LINKS },
);
