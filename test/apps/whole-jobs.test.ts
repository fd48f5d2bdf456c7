import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { spreadsheet } from "../../scripts/setup/extras.mjs";
import { Gitea, useApp, WordPress } from "../support/apps/index.ts";
import { readCsv } from "../support/csv.ts";
import { succeeded, useRig } from "../support/index.ts";
import { execute } from "../support/processes.ts";
import { widgetPage } from "../support/widgets.ts";

/** Jobs of many pages or rows, in the fewest calls, judged by the application's own data. */

const rig = useRig("extension");
const LONG = { timeout: 240_000 };

describe.skipIf(!WordPress.isInstalled)("WordPress", LONG, () => {
  const wordpress = useApp(WordPress);

  test("15 users are added in at most two calls, with a quarter of 18,600 characters of replies", async () => {
    const agent = await rig.open("about:blank");
    await wordpress.signIn(agent);
    const logins = Array.from({ length: 15 }, (_, index) => `clerk${index + 1}`);
    const steps = logins.flatMap((login) => [
      { action: "goto", url: wordpress.url("/wp-admin/user-new.php") },
      { action: "fill", target: 'textbox "Username (required)"', value: login },
      { action: "fill", target: 'textbox "Email (required)"', value: `${login}@example.test` },
      { action: "select", target: 'combobox "Role"', value: "Editor" },
      { action: "click", target: 'button "Add New User"' },
    ]);

    const replies = [await agent.act({ steps, view: false, timeout_ms: 50_000 })];
    const { error } = replies[0];
    if (error?.code === "TIMEOUT")
      replies.push(await agent.act({ steps: steps.slice(error.details.step), view: false, timeout_ms: 50_000 }));

    succeeded(replies.at(-1));
    const editors = await wordpress.php(
      `return wp_list_pluck(get_users(["role" => "editor", "orderby" => "ID"]), "user_login");`,
    );
    expect(editors).toEqual(logins);
    expect(JSON.stringify(replies).length).toBeLessThan(18_600 / 4);
  });
});

describe.skipIf(!Gitea.isInstalled)("Gitea", LONG, () => {
  const gitea = useApp(Gitea);

  test("the paged issue list reaches a CSV file, with links, in one call", async () => {
    const steps = [{ action: "export_rows", next: 'link "Next"', output: "issues.csv" }];
    const { started } = await rig.open(gitea.url("/ada/engine/issues"), { steps });
    const pages = [1, 2, 3].map((page) => gitea.api(`/repos/ada/engine/issues?type=issues&limit=50&page=${page}`));
    const issues = (await Promise.all(pages)).flat();

    const [outcome] = started.data.steps;
    const rows = readCsv(outcome.file.path).map((row) => Object.values(row));
    expect(outcome).toMatchObject({ complete: true, count: 121 });
    // Such a reply has a token for every three characters, so this keeps it under 500.
    expect(JSON.stringify(started).length).toBeLessThan(1_450);
    expect(rows).toHaveLength(issues.length);
    for (const { title, html_url } of issues)
      expect(rows.filter((row) => row.includes(title) && row.includes(html_url))).toHaveLength(1);
  });
});

describe("grids", LONG, () => {
  async function exported(url: string, output: string) {
    const { started } = await rig.open(url, { steps: [{ action: "export_rows", output }], timeout_ms: 50_000 });
    const [outcome] = started.data.steps;
    expect(outcome).toMatchObject({ complete: true });
    return readCsv(outcome.file.path);
  }

  test("all 5,000 rows of a virtualized ag-grid", async () => {
    const rows = await exported(await widgetPage(rig.site, "ag-grid"), "ag-grid.csv");
    expect(rows.map(({ Order, Total }) => [Order, Total])).toEqual(
      Array.from({ length: 5_000 }, (_, index) => [`Order ${index + 1}`, `${(index * 37) % 1_000}`]),
    );
  });

  test("all 500 rows of a Handsontable sheet", async () => {
    const rows = await exported(`${await widgetPage(rig.site, "handsontable")}?rows=500`, "sheet.csv");
    expect(rows).toEqual(
      Array.from({ length: 500 }, (_, index) => ({
        Part: `Part ${index + 1}`,
        Bin: `Bin ${index % 9}`,
        Count: `${index % 13}`,
        Price: `${(index * 37) % 1_000}`,
      })),
    );
  });
});

describe("files", LONG, () => {
  test.skipIf(!spreadsheet.isPresent())(
    "LibreOffice opens the CSV file with its text whole and no formula",
    async () => {
      const cells = ["東京", "Москва", "Größe, 5", "=1+1", "+1+1", "@SUM(1)", "-5"];
      const agent = await rig.open(
        `<table><tr><th>Name</th></tr>${cells.map((cell) => `<tr><td>${cell}</td></tr>`).join("")}</table>`,
      );
      const { file } = succeeded(await agent.call("browser_scan", { format: "rows", output: "cells.csv" })).data;
      const { cwd } = rig.pillion;
      const profile = `-env:UserInstallation=${pathToFileURL(join(cwd, "office"))}`;
      // Character set 0 is the one that it detects. Without a window it would assume Latin-1.
      await execute("localc", [
        profile,
        "--headless",
        "--infilter=CSV:44,34,0",
        "--convert-to",
        "fods",
        "--outdir",
        cwd,
        file.path,
      ]);

      const sheet = readFileSync(join(cwd, "cells.fods"), "utf8");
      const texts = [...sheet.slice(sheet.indexOf("<table:table ")).matchAll(/<text:p>(.*?)<\/text:p>/g)].map(
        ([, text]) => text.replace("&apos;", ""),
      );
      expect(texts).toEqual(["Name", ...cells]);
      expect(sheet).not.toContain("table:formula");
    },
  );

  test.runIf(process.platform === "linux")("100,000 rows stream to the file with the daemon under 150 MB", async () => {
    const row = (index: number) =>
      `<tr><td>Part ${index}<td><a href="/parts/${index}">Bin ${index % 97}</a><td>${index * 3}`;
    const url = rig.site.route("/parts", ({ data }) => {
      const page = Number(data.page ?? 0);
      const rows = Array.from({ length: 10_000 }, (_, index) => row(page * 10_000 + index)).join("");
      return `${page < 9 ? `<a href="?page=${page + 1}">Next</a>` : ""}<table><tr><th>Part<th>Bin<th>Count${rows}</table>`;
    });
    const agent = await rig.open(url);
    const request = { action: "export_rows", next: 'link "Next"', output: "parts.csv", overwrite: true };
    let parts: string[] = [];
    // One call is enough on an idle machine. On a busy one it stops between two pages, and the next goes on from there.
    for (let hasPagesLeft = true; hasPagesLeft; ) {
      const { file, evidence, complete, count } = succeeded(await agent.act({ ...request, timeout_ms: 50_000 })).data;
      if (parts.length === 0) expect(complete, evidence).toBe(count === 100_000);
      parts = parts.concat(readCsv(file.path).map(({ Part }) => Part));
      hasPagesLeft = evidence.includes("between two pages");
    }

    expect(parts).toHaveLength(100_000);
    expect(parts.every((part, index) => part === `Part ${index}`)).toBe(true);
    const status = readFileSync(`/proc/${await rig.pillion.daemonPid()}/status`, "utf8");
    expect(Number(/VmHWM:\s*(\d+)/.exec(status)?.[1]) * 1_024).toBeLessThan(150e6);
  });
});
