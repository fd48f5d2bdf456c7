import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { chromium } from "@playwright/test";
import { describe, expect, test } from "vitest";
import { browserPath, OFFLINE_FLAGS } from "../support/browser-command.ts";
import { execute, inRepo, succeeded, useRig } from "../support/index.ts";
import { csvOf, Directory, member, put } from "./directory.ts";

describe.runIf(process.env.PILLION_EVERY_LINK)("beside Playwright", { timeout: 180_000 }, () => {
  const rig = useRig("launch");
  const launchOptions = () => ({ executablePath: browserPath(), args: OFFLINE_FLAGS });

  test("an exported flow passes under @playwright/test", async () => {
    const { site, pillion } = rig;
    const directory = new Directory(site);
    const frame = site.crossOriginPage(`<label>Note <input oninput="parent.postMessage(value, '*')"></label>`);
    const popup = site.page(`<button onclick="opener.state.signed = true; window.close()">Sign</button>`);
    const row = (id: string) => `<tr><td>${id}</td><td><button onclick="send('${id}')">Ship</button></td></tr>`;
    const url = site.page(`<iframe src="${frame}"></iframe><label>PIN <input id="pin" type="password"></label>
      <label><input id="rush" type="checkbox">Rush</label><label>Slip <input id="slip" type="file"></label>
      <button onclick="window.open('${popup}')">Open</button><table>${row("ORD-10")}${row("ORD-1")}</table><p id="said"></p>
      <script>
        var state = {};
        onmessage = ({ data }) => (state.note = data);
        async function send(id) {
          if (!confirm("Ship " + id + "?")) return;
          await hit("shipped", { ...state, id, pin: pin.value, rush: rush.checked, slip: await slip.files[0].text() });
          said.textContent = "Shipped " + id;
        }
      </script>`);
    const steps = [
      { action: "goto", url },
      { action: "fill", target: 'textbox "Note"', value: "{{the note}}" },
      { action: "fill", target: 'textbox "PIN"', secret: "desk-pin" },
      { action: "check", target: 'checkbox "Rush"' },
      { action: "upload", target: 'file "Slip"', files: [put(rig, "slip.txt", "one")] },
      { action: "click", target: 'button "Open"' },
      { action: "tab", tab: "popup" },
      { action: "click", target: 'button "Sign"' },
      { action: "tab", tab: "opener" },
      {
        action: "click",
        target: 'button "Ship" in "{{id}}"',
        expect: [{ target: '"ORD-10"', field: "exists", equals: true }],
      },
      { action: "dialog", message: "Ship {{id}}?", accept: true },
      { action: "wait", type: "text", text: "Shipped {{id}}" },
    ];
    const note = '`"+process.exit(1)+"` "\\ </script>';
    const ship = put(rig, "ship.json", {
      schema: "pillion.flow.v1",
      name: "ship",
      params: ["id", "the note"],
      example: { id: "ORD-1", "the note": note },
      steps,
    });
    const members = put(rig, "rows.csv", csvOf([member("Ada"), member("Bob", "Admin")]));
    expect((await rig.cli("flow", "export", ship)).stderr).toBe("");
    expect((await rig.cli("flow", "export", put(rig, "add.json", directory.flow()), "--rows", members)).stderr).toBe(
      "",
    );
    symlinkSync(inRepo("node_modules"), join(pillion.cwd, "node_modules"));
    put(
      rig,
      "playwright.config.mjs",
      `export default ${JSON.stringify({ workers: 1, use: { launchOptions: launchOptions() } })}`,
    );

    const command = [inRepo("node_modules/@playwright/test/cli.js"), "test"];
    const { stdout } = await execute(process.execPath, command, {
      cwd: pillion.cwd,
      env: { ...process.env, SECRET_DESK_PIN: "4711" },
    }).catch((error) => error);

    expect(stdout).toMatch(/^ +3 passed/m);
    expect(directory.members).toEqual([member("Ada"), member("Bob", "Admin")]);
    expect(site.hits("shipped")).toEqual([{ id: "ORD-1", note, pin: "4711", rush: true, slip: "one", signed: true }]);
  });

  /** It prints the times and asserts nothing about them. The two take turns, so that both meet the same load. */
  test("the same rows are saved by a flow and by a script", async () => {
    const [ROUNDS, ROWS] = [5, 10];
    const directory = new Directory(rig.site);
    const agent = await rig.open("about:blank");
    const browser = await chromium.launch(launchOptions());
    const page = await browser.newPage();
    type Rows = ReturnType<typeof member>[];
    const ways = {
      async flow(rows: Rows) {
        succeeded(
          await agent.call("browser_flow", {
            action: "run",
            flow: put(rig, "add.json", directory.flow("timed")),
            rows: put(rig, "rows.csv", csvOf(rows)),
            timeout_ms: 50_000,
          }),
        );
      },
      async script(rows: Rows) {
        for (const { name, email, role } of rows) {
          await page.goto(directory.url);
          await page.getByRole("textbox", { name: "Name" }).fill(name);
          await page.getByRole("textbox", { name: "Email" }).fill(email);
          await page.getByRole("combobox", { name: "Role" }).selectOption(role);
          await page.getByRole("button", { name: "Add member" }).click();
          await page.getByText(`Added ${name}`).waitFor();
        }
      },
    };
    const times: Record<string, number[]> = { flow: [], script: [] };
    const sent: Rows = [];
    for (let round = 0; round < ROUNDS; round++) {
      for (const [way, run] of round % 2 ? Object.entries(ways).reverse() : Object.entries(ways)) {
        const rows = Array.from({ length: ROWS }, (_, index) => member(`Member${sent.length + index}x`));
        const began = performance.now();
        await run(rows);
        times[way]!.push(Math.round((performance.now() - began) / ROWS));
        sent.push(...rows);
      }
    }
    await browser.close();

    const median = (way: string) => times[way]!.toSorted((one, other) => one - other)[ROUNDS >> 1]!;
    console.info(
      `Milliseconds a row: ${JSON.stringify(times)}. Ratio of the medians: ${(median("flow") / median("script")).toFixed(2)}.`,
    );
    expect(directory.members).toEqual(sent);
  });
});
