import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { literally } from "../../src/primitives/text.ts";
import { controlBecomes, waitUser } from "../live/fixtures.ts";
import { hasDesktop, succeeded, until, useRig } from "../support/index.ts";
import { openReport, rowsOf, runIdOf } from "../support/report.ts";
import { ApprovalPopup } from "./approval-popup.ts";

const SIGN_IN = `<title>Sign in</title><form method="post" action="/staff">
  <label>User <input name="user"></label><label>Password <input name="pass" type="password"></label>
  <label><input type="checkbox" checked> Remember me</label><button>Sign in</button></form>`;

const row = (name: string, town: string) => `<tr><td><input type="checkbox" aria-label="Select"><td>${name}<td>${town}
  <td><button onclick="closest('tr').remove()">Delete</button>`;
const card = (name: string) =>
  `<div class="card"><h3>${name}</h3><button onclick="hit('archived')">Archive</button></div>`;

const STAFF = `<title>Staff</title><table>${row("Ada Lovelace", "London")}${row("Alan Turing", "Wilmslow")}
  ${row("Grace Hopper", "Arlington")}${row("Edsger Dijkstra", "Nuenen")}</table>
  <div>${card("Apollo")}${card("Gemini")}${card("Mercury")}</div>
  <button onclick="hit('named', prompt('Name of the team?'))">Rename</button> <a href="/hire">Hire</a>`;

const HIRE = `<title>Hire</title><form method="post" action="/pay"><p><label>First <input name="first"></label>
  <label>Last <input name="last"></label><label>PIN <input name="pin" type="password"></label>
  <p><label>Code <input oninput="value = value.toUpperCase()"></label>
  <label>Team <select><option>Sales<option>Research</select></label><label>Notes <textarea>Starts in May.</textarea></label>
  <p><label>Contract <input type="file"></label><button>Continue</button></form>`;

const PAY = `<title>Pay</title><p><label>Reference <input id="reference"></label><label>Number <input id="number"></label>
  <p>Total <b id="total">€40.00</b><p><button onclick="hit('paid')">Pay</button>`;

describe.skipIf(!hasDesktop)("the report of a run", () => {
  const rig = useRig("extension", { headed: true, config: { deny_sites: ["bank.example"] } });

  test("says of 40 steps what was entered where, what was refused and why, and what the person did", async () => {
    const { site, person } = rig;
    for (const [path, html] of Object.entries({ "/": SIGN_IN, "/staff": STAFF, "/hire": HIRE, "/pay": PAY }))
      site.route(path, () => html);
    writeFileSync(join(rig.pillion.cwd, "contract.txt"), "Signed");
    const agent = await rig.open(`${site.origin}/`, {
      show: true,
      task_id: "Hire Kim",
      steps: [
        { action: "fill", target: 'textbox "User"', value: "clerk" },
        { action: "fill", target: '"Password"', value: "correct-horse-7" },
        { action: "check", target: 'checkbox "Remember me"', checked: false },
        { action: "click", target: 'button "Sign in"' },
      ],
    });
    const runId = await runIdOf(agent);
    const [tick, deletes, archives] = [
      agent.refs("checkbox")[2]!,
      agent.refs("button", "Delete"),
      agent.refs("button", "Archive"),
    ];
    succeeded(await agent.click(deletes[0]!));
    succeeded(await agent.click(deletes[1]!));
    succeeded(await agent.act({ action: "check", target: tick }));
    succeeded(await agent.act({ action: "check", target: tick }));
    succeeded(await agent.act({ action: "check", target: tick, checked: false }));
    succeeded(await agent.click(archives[1]!, { click_count: 2 }));
    await agent.click('button "Rename"');
    succeeded(await agent.act({ action: "dialog", accept: true, value: "Pioneers" }));
    await agent.click(deletes[0]!);
    await agent.click('button "Delete"');
    await agent.goto("https://bank.example/login");
    await agent.act({ steps: [{ action: "goto", url: "https://bank.example/pay" }, { action: "read" }] });

    let tab = await rig.tabOf(agent);
    const press = (name: string) => person.click(tab, { role: "button", name });
    await press("Hold");
    await controlBecomes(agent, "held");
    await agent.click(deletes[3]!);
    await agent.act({ steps: [{ action: "click", target: archives[2] }, { action: "read" }] });
    await person.click(tab, "tr:last-child input");
    await press("Hand back");
    succeeded(await waitUser(agent));
    succeeded(await agent.sync());

    for (const [target, answer] of [
      [deletes[2]!, "Allow once"],
      [deletes[3]!, "Decline"],
    ] as const) {
      const asking = agent.click(target, { confirm: true });
      await ApprovalPopup.answer(rig, answer);
      await asking;
    }

    const stopped = await agent.act({
      steps: [
        { action: "click", target: 'link "Hire"' },
        { action: "type", target: 'textbox "First"', value: "Kim\tLee\tquartz" },
        { action: "press", target: '"PIN"', key: "~" },
        { action: "fill", target: 'textbox "Code"', value: "ab-12" },
        { action: "select", target: 'combobox "Team"', value: "Research" },
        { action: "fill", target: 'textbox "Notes"', replace: "May", value: "June" },
        { action: "fill", target: 'textbox "Last"', value: "" },
        { action: "upload", target: '"Contract"', files: ["contract.txt"] },
        { action: "fill", target: 'textbox "Salary"', value: "never-entered", timeout_ms: 300 },
        { action: "click", target: 'button "Continue"' },
        { action: "read" },
      ],
    });
    expect(stopped.error.details.step).toBe(8);
    succeeded(await agent.act({ action: "press", target: 'textbox "First"', key: "Enter" }));
    tab = await rig.tabOf(agent);
    succeeded(await agent.fill("#number", "4111 1111 1111 1111"));
    await tab.evaluate(`total.textContent = "€55.00"`);
    await agent.click(agent.ref("button", "Pay"));
    succeeded(await agent.call("browser_screenshot"));
    await person.clickInto(tab, "#reference");
    await person.type("my own words");
    await press("Stop");
    await controlBecomes(agent, "stopped");
    await agent.fill("#reference", "after-stop");
    await agent.stop();

    const report = await openReport(rig, runId);
    const refused = (step: string, reason: string, more = "") =>
      expect.stringMatching(
        new RegExp(`^${literally(step)} Refused .*Nothing was done to the page\\. .*${reason}${more}$`),
      );
    const others = (count: string) => ` ${count} of this list \\w+ not run\\.`;
    const rows = await rowsOf(report);
    expect(rows).toEqual([
      ` | Agent | Start the session at ${site.origin}/`,
      "Sign in | Agent | Fill textbox “User” with clerk",
      "Sign in | Agent | Fill textbox “Password” with text that is not recorded",
      "Sign in | Agent | Untick checkbox “Remember me”",
      `Sign in | Agent | Click button “Sign in” Led to ${site.origin}/staff`,
      "Staff | Agent | Click button “Delete” in “Ada Lovelace London”",
      "Staff | Agent | Click button “Delete” in “Alan Turing Wilmslow”",
      "Staff | Agent | Tick checkbox “Select” in “Grace Hopper Arlington”",
      "Staff | Agent | Tick checkbox “Select” in “Grace Hopper Arlington” It was so already, and nothing was sent.",
      "Staff | Agent | Untick checkbox “Select” in “Grace Hopper Arlington”",
      "Staff | Agent | Double-click button “Archive” in “Gemini”",
      "Staff | Agent | Click button “Rename” The page asked Name of the team?",
      "Staff | Agent | Accept the dialog “Name of the team?” with Pioneers",
      refused("Staff | Agent | Click button “Delete” in “Ada Lovelace London”", "node_gone"),
      refused('Staff | Agent | Click button "Delete"', "many_matches"),
      refused("Staff | Agent | Open https://bank.example/login", "site_denied"),
      refused("Staff | Agent | Open https://bank.example/pay", "site_denied", others("1 other step")),
      "Staff | You | Hold the agent",
      refused("Staff | Agent | Click button “Delete” in “Edsger Dijkstra Nuenen”", "held"),
      refused("Staff | Agent | Click button “Archive” after “Mercury”", "held", others("1 other step")),
      "Staff | You | Click checkbox “Select” in “Edsger Dijkstra Nuenen”",
      "Staff | You | Hand back to the agent",
      "Staff | Agent | Wait for you",
      "Staff | Agent | Look at the page",
      expect.stringMatching(/^Staff \| Agent \| Ask for your approval: Click “Delete” in “Grace Hopper/),
      expect.stringMatching(/^Staff \| You \| Allow once: Click “Delete” in “Grace Hopper/),
      "Staff | Agent | Click button “Delete” in “Grace Hopper Arlington”",
      expect.stringMatching(/^Staff \| Agent \| Ask for your approval: Click “Delete” in “Edsger/),
      expect.stringMatching(/^Staff \| You \| Decline: Click “Delete” in “Edsger/),
      refused("Staff | Agent | Click button “Delete” in “Edsger Dijkstra Nuenen”", "person_declined"),
      `Staff | Agent | Click link “Hire” Led to ${site.origin}/hire`,
      "Hire | Agent | Type Kim ⇥ into textbox “First”, then Lee ⇥ into textbox “Last”, then text that is not recorded into textbox “PIN”",
      "Hire | Agent | Press a key that is not recorded in textbox “PIN”",
      "Hire | Agent | Fill textbox “Code” with ab-12 The page made it AB-12",
      "Hire | Agent | Choose Research in combobox “Team”",
      "Hire | Agent | Replace May with June in textbox “Notes”",
      "Hire | Agent | Clear textbox “Last”",
      "Hire | Agent | Upload contract.txt to file “Contract”",
      refused(
        'Hire | Agent | Fill textbox "Salary" with text that is not recorded',
        "no_match",
        others("2 other steps"),
      ),
      `Hire | Agent | Press Enter in textbox “First” Led to ${site.origin}/pay`,
      "Pay | Agent | Fill textbox “Number” with text that is not recorded",
      refused("Pay | Agent | Click button “Pay”", "About Total Seen €40.00 Actual €55.00 TARGET_CHANGED · amount"),
      "Pay | Agent | Take a screenshot 0001-screenshot.png",
      "Pay | You | Click textbox “Reference”",
      "Pay | You | Edit textbox “Reference”",
      "Pay | You | Stop the agent",
      refused("Pay | Agent | Fill #reference with text that is not recorded", "USER_ABORTED"),
      "Pay | Agent | End the session",
    ]);
    expect(await report.evaluate("document.querySelector('header').innerText")).toMatch(
      /Hire Kim\s+Stopped by you\s+Agent pillion-tests/,
    );

    // The filters work by keyboard: the fourth shows the refusals, each under its page.
    await person.click(report, "h1");
    await person.key("Tab", "Right", "Right", "Right");
    await until(() => report.evaluate("document.activeElement.id === 'show-refused'"));
    expect(await rowsOf(report)).toEqual(rows.filter((each) => each.includes(" Refused ")));

    for (const secret of ["correct-horse-7", "quartz", "~", "4111 1111", "never-entered", "my own words", "after-stop"])
      expect(rig.pillion.storedText()).not.toContain(secret);
  }, 120_000);
});
