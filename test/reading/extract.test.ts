import { expect, test } from "vitest";
import { eachLink, nodesIn, succeeded } from "../support/index.ts";
import { allParts, numbered, READING_LINKS } from "./reads.ts";

const SHADE = `<script>
  function shade(host, html, mode = "closed") {
    const root = host.attachShadow({ mode });
    root.innerHTML = html;
    return root;
  }
</script>`;

eachLink((rig) => {
  test("reads and operates nested frames, shadow roots and nodes without a role", async () => {
    const inner = rig.site.page(`${SHADE}<div id="host"></div>
      <script>shade(host, "<button onclick=hit('Deep')>Deep</button>")</script>`);
    const middle = rig.site.crossOriginPage(`<p>Middle</p><iframe id="inner" src="${inner}"></iframe>`);
    const agent = await rig.open(`${SHADE}<iframe id="outer" width="500" height="300" src="${middle}"></iframe>
      <x-card id="card"><b slot="title">Slotted</b><i>Unslotted</i></x-card><span id="word"></span>
      <div id="plain">Replaced</div><div id="lit"></div>
      <div style="cursor: pointer" id="tile" data-testid="tile">Tile</div>
      <script>
        const root = shade(card, "<slot name=title></slot><p id=nested></p>");
        shade(root.getElementById("nested"), "<button onclick=hit('Nested')>Nested</button>");
        shade(word, "Only text");
        shade(plain, "In its place");
        shade(lit, "<button onclick=hit('Open')>Open</button>", "open");
        tile.addEventListener("click", () => hit("Tile"));
      </script>`);

    const view = await agent.read();

    for (const text of ["Middle", "Slotted", "Only text", "In its place"]) expect(view).toContain(text);
    expect(view).not.toMatch(/Unslotted|Replaced/);
    for (const name of ["Deep", "Nested", "Open", "Tile"]) {
      succeeded(await agent.click(agent.ref(name === "Tile" ? "clickable" : "button", name)));
      await rig.site.waitFor(name);
    }
    const { data } = succeeded(await agent.call("browser_extract", { format: "nodes", output_mode: "full" }));
    const named = (wanted: string) => data.nodes.find(({ name }: { name: string }) => name === wanted);
    expect(data).toMatchObject({ schema: "pillion.actionable-snapshot.v1", marker_policy: { snapshots_per_tab: 8 } });
    expect(named("Deep")).toMatchObject({
      ref: agent.ref("button", "Deep"),
      frame_path: ["#outer", "#inner"],
      shadow_path: ["#host"],
    });
    expect(named("Nested").shadow_path).toHaveLength(2);
    expect(named("Tile")).toMatchObject({ locators: { css: "#tile", test_id: "tile" }, box: { x: 8 } });
  });

  test("a query finds text in a frame and in a closed root that no view has reached", async () => {
    const frame = rig.site.crossOriginPage("<p>needle in a frame</p><p>hay</p>");
    const agent = await rig.open(`${SHADE}${numbered(2_000, (n) => `<p>Paragraph ${n}</p>`)}<x-end id="end"></x-end>
      <iframe src="${frame}"></iframe><iframe srcdoc="hay"></iframe><p hidden>needle unseen</p>
      <script>shade(end, "<p>needle in a root</p>")</script>`);

    const view = await agent.read({ query: "NEEDLE" });

    expect(view).toContain("needle in a frame");
    expect(view).toContain("needle in a root");
    expect(view).not.toMatch(/hay|unseen|Paragraph/);
    expect(nodesIn(view, "iframe")).toHaveLength(1);
  });

  test("views stay within budget, and the cursor reaches everything once", async () => {
    const frame = rig.site.crossOriginPage(numbered(150, (n) => `<p>Framed line (f${n})</p>`));
    const section = (n: number) => `<h2>Part ${n}</h2><p>Line (p${n}) <a href="#">link (a${n})</a></p>`;
    const agent =
      await rig.open(`${numbered(150, section)}<iframe src="${frame}"></iframe><iframe src="${frame}"></iframe>
      <p>${numbered(600, (n) => `😀(w${n}) `)}</p>
      <a href="#" style="display: block"><div style="height: 900px">Tall (t0)</div><div id="here" style="height: 900px">Tall (t1)</div></a>
      ${numbered(400, (n) => `<p>Last (z${n})</p>`)}<script>here.scrollIntoView(); scrollBy(0, 10)</script>`);

    const views: string[] = (await allParts(agent, "browser_extract", { max_chars: 1_500 })).map(({ view }) => view);

    expect(Math.max(...views.map(({ length }) => length))).toBeLessThanOrEqual(1_500);
    expect(views[0]).toContain("(z0)");
    const found = views.join("\n").match(/\([fpawtz]\d+\)/g) ?? [];
    expect(new Set(found).size).toBe(150 * 3 + 600 + 2 + 400);
    expect(found).toHaveLength(150 * 4 + 600 + 2 + 400);
  });

  test("a query finds the last row of 50,000", { timeout: 120_000 }, async () => {
    const row = (n: number) => `<tr><td>ORD-${n}<td><a href="/hit/${n}">Open</a>`;
    const agent = await rig.open(`<table style="table-layout: fixed; width: 400px">${numbered(50_000, row)}</table>`);
    expect(agent.view.length).toBeLessThanOrEqual(12_000);

    expect(await agent.read({ query: "ORD-49999" })).toMatch(/^\[@e\d+ text\]ORD-49999\|\[@e\d+ link Open\]$/);

    succeeded(await agent.click(agent.ref("link", "Open")));
    await rig.site.waitFor("49999");
  });
}, READING_LINKS);
