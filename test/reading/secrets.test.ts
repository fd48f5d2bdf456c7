import { expect, onTestFinished, test } from "vitest";
import { CdpProxy, expectRefusal, succeeded, useRig } from "../support/index.ts";

const rig = useRig("cdp");

test("an ordinary password garbles nothing, another stays on its origin, and the placeholder is never sent", async () => {
  const text = "Report 2024: make admin. Forgot password? Results for London. Part Zq9-planted";
  const page = `<p>${text}</p><textarea id="t">port: 80\nDB_PASSWORD=s3cretDbPw</textarea><button onclick="hit('saved', t.value)">Save</button>`;
  const agent =
    await rig.open(`${["admin", "2024", "password", "Zq9-planted"].map((value) => `<input type="password" value="${value}">`).join("")}
    <input placeholder="Search by name or PIN" value="London"><label>Token name <input value="Deploy key 7"></label>`);
  expect(agent.view).toMatch(/value="London".*value="Deploy key 7"/s);

  succeeded(await agent.goto(rig.site.crossOriginPage(page)));
  expect(agent.view).toContain(text);
  succeeded(await agent.goto(rig.site.page(page)));
  expect(agent.view).toContain(text.replace("Zq9-planted", "‹hidden›"));

  const read = await agent.call("browser_execute_js", {
    read_only: true,
    script: "document.querySelector('#t').value",
  });
  const value = succeeded(read).data.result;
  expect(value).toBe("port: 80\nDB_PASSWORD=‹hidden›");
  expectRefusal(await agent.fill("#t", value), "INVALID_ARGUMENT", "value");
  expectRefusal(
    await agent.act({ steps: [{ action: "type", target: "#t", value }] }),
    "INVALID_ARGUMENT",
    "steps[0].value",
  );
  expectRefusal(await agent.goto(`${rig.site.origin}/?k=${encodeURIComponent(value)}`), "INVALID_ARGUMENT", "url");
  const script = `t.value = ${JSON.stringify(value)}`;
  expectRefusal(await agent.call("browser_execute_js", { script }), "INVALID_ARGUMENT", "script");
  succeeded(await agent.click('button "Save"'));
  expect(await rig.site.waitFor("saved")).toBe("port: 80\nDB_PASSWORD=s3cretDbPw");
});

test("codes, reset links, bearer tokens and cookies are in no reply and no stored file", async () => {
  const next = (path: string) => rig.site.route(path, (_, response) => void response.end("Next"));
  const links = [
    next("/reset/MQ/c4f9a1-8e7d6c5b4a39281706f5e4d3/"),
    `${next("/cb")}?code=482913&oobCode=Qw3rTy9876543210abcdefgh`,
  ];
  const neutral = `${next("/doc")}?x=N3utr4lT0k3n99`;
  const agent =
    await rig.open(`${["Enter code", "Bestätigungscode", "验证码"].map((label, index) => `<label>${label} <input value="73100${index}"></label>`).join("")}
    ${[...links, neutral].map((url, index) => `<a href="${url}">Link ${index}</a>`).join(" ")}
    <script>console.log("Authorization: Bearer eyJhbGciOiJIUzI1NiJ9.e30.c2ln");
      document.cookie = "sessionid=s3ss10n;max-age=20"; sessionStorage.token = "tok_445566"</script>`);
  const read = (script: string) => agent.call("browser_execute_js", { read_only: true, script });
  const replies = [
    agent.started,
    await agent.call("browser_logs"),
    await read("document.cookie.split('=')"),
    await read("sessionStorage.getItem('token')"),
  ];
  for (const index of [0, 1, 2]) {
    replies.push(await agent.click(`link "Link ${index}"`, { idempotency_key: `k${index}` }));
    replies.push(await agent.call("browser_navigate", { action: "back", context_id: agent.contextId }));
  }

  const secrets = /73100\d|c4f9a1|482913|Qw3rTy|eyJhbGci|s3ss10n|tok_445566/;
  expect(JSON.stringify(replies.map(succeeded))).not.toMatch(secrets);
  expect(JSON.stringify(replies)).toContain(neutral);
  await agent.stop();
  expect(rig.pillion.storedText()).toContain("/doc?x=");
  expect(rig.pillion.storedText()).not.toMatch(new RegExp(`${secrets.source}|N3utr4l`));
});

test("a secret goes to its own frame only, and the key in an endpoint's path is not stored", async () => {
  const proxy = await CdpProxy.start(rig.browser.wsUrl);
  onTestFinished(() => proxy.close());
  const html = `<input type="password" id="p" oninput="hit('typed', value)"><iframe src="${rig.site.crossOriginPage("Advert")}"></iframe>`;
  const agent = await rig.open(html, { mode: "cdp", cdp_url: `${proxy.url}KEY-abc123` });
  succeeded(await agent.call("browser_wait", { type: "text", text: "Advert" }));

  succeeded(await agent.fill("#p", "S3cr3t-value"));
  succeeded(await agent.act({ action: "type", target: "#p", value: "Z" }));

  expect(await rig.site.waitFor("typed", 2)).toBe("S3cr3t-valueZ");
  const sent = proxy.commands.map((command) => JSON.stringify(command));
  const toAdvert = proxy.commands.find((command) => JSON.stringify(command).includes('\\"blockInput\\"'))!.sessionId!;
  expect(sent.filter((command) => command.includes(toAdvert)).join()).not.toMatch(/S3cr3t|"Z"/);
  expect(rig.pillion.storedText()).not.toContain("KEY-abc123");
  await agent.stop();
});
