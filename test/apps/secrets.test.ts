import { describe, expect, test } from "vitest";
import { useApp, WordPress } from "../support/apps/index.ts";
import { succeeded, useRig } from "../support/index.ts";

const rig = useRig("extension");
const LONG = { timeout: 120_000 };

describe.skipIf(!WordPress.isInstalled)("WordPress", LONG, () => {
  const wordpress = useApp(WordPress);

  test("a reset by its link, to the password admin, leaks nothing and garbles nothing", async () => {
    const id = await wordpress.addUser("bea", "editor");
    const key = await wordpress.php("return get_password_reset_key(get_userdata($input));", id);
    const agent = await rig.open(
      `<a href="${wordpress.url(`/wp-login.php?action=rp&key=${key}&login=bea`)}">Reset</a>`,
    );
    const replies = [agent.started, await agent.click('link "Reset"')];
    const tab = await rig.tabOf(agent);
    const suggested = await tab.evaluate(`document.getElementById("pass1").dataset.pw`);
    replies.push(await agent.call("browser_scan", { format: "html" }), await agent.call("browser_logs"));
    const steps = [
      { action: "fill", target: 'textbox "New password"', value: "admin" },
      { action: "check", target: 'checkbox "Confirm use of weak password"' },
      { action: "click", target: 'button "Save Password"' },
      { action: "click", target: 'link "Log in"' },
      { action: "fill", target: '"Username or Email Address"', value: "bea" },
      { action: "fill", target: '"Password"', value: "admin" },
      { action: "click", target: 'button "Log In"' },
    ];
    replies.push(await agent.act({ steps }));

    const returned = JSON.stringify(replies.map(succeeded));
    expect(await wordpress.php("return wp_check_password('admin', get_userdata($input)->user_pass);", id)).toBe(true);
    expect(agent.url).toBe(wordpress.url("/wp-admin/"));
    expect(agent.view).not.toContain("‹hidden›");
    await agent.stop();
    await rig.cli("report");
    for (const secret of [key, suggested]) expect(returned + rig.pillion.storedText()).not.toContain(secret);
  });
});
