import { expect, test } from "vitest";
import { eachLink, expectRefusal, succeeded } from "../support/index.ts";
import { allParts, numbered, READING_LINKS } from "./reads.ts";

const PROSE = "Tea is grown on hills, picked by hand, and dried in the open air before it is packed. ";
const ARTICLE = `<title>Tea</title><nav><a href="/shop">Shop menu</a></nav><article><h1>Tea</h1>
  ${numbered(15, (n) => `<p>${PROSE.repeat(3)} Note ${n}.</p>`)}<h2>Kinds</h2>
  <p>See <a href="/green" onclick="track()">green tea</a>, which is <b>mild</b>.</p>
  <table><tr><th>Kind<th>Price<tr><td>Sencha<td>$4</table><pre><code>brew(80)\n  .wait(2)</code></pre></article>`;

const PLANTED = { password: "Tr0ub4dor_&*3", code: "918273", card: "4111 1111 1111 1111", token: "tok-5f2c91d7" };
const SECRETS = /Tr0ub4dor|918273|4111.?1111|5f2c91d7/;
const SIGN_IN = `<label>Word <input id="word" type="password"></label><button onclick="word.type = 'text'">Show</button>
  <label>Code <input id="code" autocomplete="one-time-code"></label><label>Number <input id="card"></label>
  <input type="hidden" name="csrf" value="${PLANTED.token}"><a href="/next?token=${PLANTED.token}">Next</a>
  <p role="status" id="echo"></p><button id="copy">Copy</button>
  <script>oninput = () => (copy.ariaLabel = echo.textContent = ["Typed", word.value, code.value, card.value].join(" "))</script>`;

eachLink((rig) => {
  test("gives an article as Markdown, text and HTML, also under Trusted Types", async () => {
    const frame = rig.site.crossOriginPage("<p>Framed words</p>");
    const policy = `<meta http-equiv="Content-Security-Policy" content="require-trusted-types-for 'script'; trusted-types 'none'">`;
    const agent = await rig.open(`${policy}${ARTICLE}<iframe src="${frame}"></iframe>`);
    const scan = async (fields = {}) => succeeded(await agent.call("browser_scan", fields)).data.content;

    const markdown = await scan();
    expect(markdown).toContain(`## Kinds\n\nSee [green tea](${rig.site.origin}/green), which is **mild**.`);
    expect(markdown).toContain("| Sencha | $4 |");
    expect(markdown).toContain("brew(80)\n  .wait(2)");
    expect(markdown).toMatch(/^#+ Tea\n/);
    expect(markdown).not.toContain("Shop menu");
    expect(await scan({ target: "body" })).toMatch(/Shop menu.*Framed words/s);
    expect(await scan({ format: "html", target: "h2 + p" })).toBe(
      `<p>See <a href="${rig.site.origin}/green">green tea</a>, which is <b>mild</b>.</p>`,
    );
    const text = await scan({ format: "text" });
    expect(text).toMatch(/^Shop menu\n# Tea\n.*See green tea, which is mild\.\n.*Framed words$/s);
    const parts = await allParts(agent, "browser_scan", { format: "text", max_chars: 500 });
    expect(parts.map(({ content }) => content).join("")).toBe(text);
    expect(Math.max(...parts.map(({ content }) => content.length))).toBeLessThanOrEqual(500);
    expectRefusal(await agent.call("browser_scan", { cursor: "k1.5" }), "NOT_FOUND", "cursor");
  });

  test("a password, a code and a card number are in no reply and no stored file", async () => {
    const agent = await rig.open(SIGN_IN);
    const replies = [
      await agent.call("browser_extract"),
      await agent.fill("#word", PLANTED.password),
      await agent.fill("#code", PLANTED.code),
      await agent.fill("#card", PLANTED.card),
      await agent.click(agent.ref("button", "Show")),
      await agent.call("browser_diff"),
      await agent.sync(),
      await agent.call("browser_extract", { format: "nodes" }),
      await agent.call("browser_extract", { target: "#word" }),
      await agent.call("browser_extract", { query: "Typed" }),
      await agent.call("browser_scan", { target: "body" }),
      await agent.call("browser_scan", { format: "text" }),
      await agent.call("browser_scan", { format: "html" }),
    ];

    expect(JSON.stringify(replies.map(succeeded))).not.toMatch(SECRETS);
    expect(await agent.read()).toMatch(/Word; filled.*Code; filled.*Number; filled.*Typed ‹hidden› ‹hidden› ‹hidden›/s);
    await agent.stop();
    const stored = rig.pillion.storedText();
    expect(stored).toContain("browser_scan");
    expect(stored).not.toMatch(SECRETS);
  });

  test.runIf(rig.link === "extension")("reads the person's own tab, and leaves it as it was", async () => {
    const url =
      rig.site.page(`${ARTICLE}<input type="password" value="own-9f3k2"><p>Echo own-9f3k2</p><x-y id="host"></x-y>
      <script>host.attachShadow({ mode: "closed" }).innerHTML = "<button>Shaded</button>"</script>`);
    const tab = await rig.browser.openTab(url);
    const before = await tab.evaluate("document.documentElement.outerHTML");
    const agent = await rig.open("about:blank");
    const { tabs } = succeeded(await agent.call("browser_tab_lifecycle", { action: "list" })).data;
    const { tab_id } = tabs.find((listed: { url: string }) => listed.url === url);
    const read = async (tool: string, fields = {}) => succeeded(await agent.call(tool, { tab_id, ...fields })).data;

    expect((await read("browser_scan")).content).toContain("## Kinds");
    expect((await read("browser_scan", { format: "text" })).content).toMatch(/\(filled\)\nEcho ‹hidden›\nShaded$/);
    expect((await read("browser_extract")).view).toMatch(/Echo ‹hidden›\n\[@e\d+ button Shaded\]/);
    expect((await read("browser_extract", { format: "nodes" })).nodes.at(-1)).toMatchObject({ shadow_path: ["#host"] });
    expectRefusal(await agent.call("browser_diff", { tab_id }), "TAB_NOT_MANAGED");
    expect(await tab.evaluate("document.documentElement.outerHTML")).toBe(before);
  });
}, READING_LINKS);
