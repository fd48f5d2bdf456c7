import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { DokuWiki, eachLink, hasDokuWiki, nodesIn, postgresManualFolder } from "../support/index.ts";
import { widgetPackage } from "../support/widgets.ts";
import { READING_LINKS } from "./reads.ts";

/** The browser's own accessibility tree is the oracle: its controls must be in the view with the same role and name. */

const ROLES =
  `button link checkbox radio switch tab menuitem treeitem textbox searchbox combobox listbox slider spinbutton
  DisclosureTriangle`.split(/\s+/);

/** The browser calls a file input a button. A mark shortens a long or doubled name, and keeps its own punctuation out of it. */
const key = (role: string, name: string): string =>
  `${role.replace(/DisclosureTriangle|file/, "button")} ${name
    .replace(/\s+/g, " ")
    .trim()
    .replace(/^(.+) \1(?= |$)/, "$1")
    .replace(/\[/g, "(")
    .replace(/]/g, ")")
    .replace(/;/g, ",")
    .slice(0, 150)}`;

eachLink((rig) => {
  async function expectParity(urls: string[], atLeast: number): Promise<void> {
    // The test has no connection to a launched browser, so the oracle looks at the same page in another.
    const browser = rig.link === "launch" ? await rig.startBrowser() : rig.browser;
    const witness = await browser.openTab("about:blank");
    const missing: string[] = [];
    let total = 0;
    for (const url of urls) {
      await witness.goto(url);
      const { nodes } = await witness.withCdp((cdp) => cdp.send("Accessibility.getFullAXTree", {}));
      const view = await (await rig.open(url)).read({ scope: "page", max_chars: 5_000_000 });
      const ours = [...ROLES, "file"].flatMap((role) => nodesIn(view, role).map(({ name }) => key(role, name)));
      for (const { role, name } of nodes.filter(({ ignored, role }) => !ignored && ROLES.includes(role?.value))) {
        const wanted = key(role?.value, name?.value ?? "");
        const place = ours.indexOf(wanted);
        if (place < 0) missing.push(wanted);
        else ours.splice(place, 1);
        total++;
      }
    }
    await witness.close();
    expect(total).toBeGreaterThan(atLeast);
    expect(missing.length / total, missing.join("\n")).toBeLessThanOrEqual(0.01);
  }

  const manual = postgresManualFolder();
  test.runIf(manual)("the PostgreSQL manual", async () => {
    const folder = rig.site.folder(manual ?? "");
    await expectParity([`${folder}index.html`, `${folder}sql-createindex.html`, `${folder}sql-commands.html`], 300);
  });

  test.runIf(hasDokuWiki)("DokuWiki", async ({ onTestFinished }) => {
    const wiki = await DokuWiki.start();
    onTestFinished(() => wiki.close());
    await expectParity([wiki.url("wiki:syntax"), wiki.url("start", "login"), wiki.url("start", "media")], 100);
  });

  test("the fixtures of govuk-frontend", { timeout: 300_000 }, async () => {
    const govuk = await widgetPackage("govuk-frontend/dist/govuk");
    const components = readdirSync(join(govuk, "components"), { recursive: true, encoding: "utf8" });
    const examples = components
      .filter((file) => file.endsWith("fixtures.json"))
      .flatMap((file) => JSON.parse(readFileSync(join(govuk, "components", file), "utf8")).fixtures)
      .filter(({ hidden }) => !hidden)
      // The examples share ids, which one page cannot.
      .map(({ html }, index) =>
        html.replace(/\b(?:id|for|aria-(?:labelledby|describedby|controls))="/g, `$&x${index}-`),
      );
    const styles = `<link rel="stylesheet" href="${rig.site.folder(govuk)}govuk-frontend.min.css">`;
    await expectParity([rig.site.page(`${styles}<body>${examples.join("")}`)], 500);
  });
}, READING_LINKS);
