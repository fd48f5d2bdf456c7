import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { expect, test } from "vitest";
import { type Agent, succeeded, useRig } from "../support/index.ts";

const rig = useRig("launch", { env: { PILLION_DURATIONS: '{"lateCommitMs":100}' } });

const TEXTS = ["日本語のテキスト", "👩‍👩‍👧 🇯🇵", "שלום abc مرحبا", `a+b "c" <d> \\`];

/** A page whose Save button sends the values of its form. */
const form = (fields: string) =>
  rig.open(`<form id="f" onsubmit="hit('submitted'); return false">${fields}</form>
    <button id="save" onclick="hit('saved', [...new FormData(f).values()])">Save</button>`);

async function saved(agent: Agent): Promise<string[]> {
  const before = rig.site.hits("saved").length;
  succeeded(await agent.click("#save"));
  return rig.site.waitFor("saved", before + 1);
}

test.for(["fill", "type"])("%s enters text of any script whole", async (action) => {
  const agent = await form(TEXTS.map((_, index) => `<input name="t${index}">`).join(""));
  const steps = TEXTS.map((value, index) => ({ action, target: `[name=t${index}]`, value }));
  succeeded(await agent.act({ steps }));
  expect(await saved(agent)).toEqual(TEXTS);
});

test("fill replaces and never submits; type appends; Enter submits", async () => {
  const agent = await form(`<input name="a" value="old"><textarea name="b">old</textarea>
    <input name="c" type="email" value="ada@"><input name="d" value="old"><input name="e" value="1"><input type="submit">`);
  succeeded(await agent.fill("[name=a]", "new"));
  succeeded(await agent.fill("[name=b]", "one\ntwo\n"));
  succeeded(await agent.act({ action: "type", target: "[name=c]", value: "example.com" }));
  succeeded(await agent.fill("[name=d]", ""));
  succeeded(await agent.act({ action: "type", target: "[name=e]", value: "23" }));
  expect((await agent.fill("[name=a]", "x\n")).error?.code).toBe("INVALID_ARGUMENT");
  expect(await saved(agent)).toEqual(["new", "one\ntwo\n", "ada@example.com", "", "123"]);
  expect(rig.site.hits("submitted")).toEqual([]);
  succeeded(await agent.act({ action: "press", target: "[name=a]", key: "Enter" }));
  await rig.site.waitFor("submitted");
});

test("typing follows a field that passes the focus on, and a field that will not keep the focus gets no text", async () => {
  const agent = await form(`<input name="a" maxlength="1" oninput="f.b.focus()"><input name="b">
    <input name="c" onfocus="f.b.focus()">`);
  succeeded(await agent.act({ action: "type", target: "[name=a]", value: "12" }));
  expect((await agent.fill("[name=c]", "3")).error?.details.effect_state).toBe("none");
  expect(await saved(agent)).toEqual(["1", "2", ""]);
});

test("a value that is cut short, or reverted after rendering, is reported", async () => {
  const agent = await form(`<input name="a" maxlength="3">
    <input name="b" oninput="requestAnimationFrame(() => this.value = 'mine')">
    <input name="c" value="aa" onkeydown="return false">`);
  expect((await agent.fill("[name=a]", "abcdef")).error?.details).toMatchObject({
    reason: "value_not_kept",
    actual: "abc",
  });
  expect((await agent.fill("[name=b]", "yours")).error?.details).toMatchObject({
    reason: "value_not_kept",
    actual: "mine",
  });
  expect((await agent.act({ action: "type", target: "[name=c]", value: "a" })).error?.details.reason).toBe(
    "value_not_kept",
  );
});

test.for([
  ["type", "1.5", String.raw`value = value.replace(/\D/g, '')`],
  ["fill", "!!!", String.raw`value = value.replace(/\W/g, '')`],
  ["fill", "1.5", "value = 2 + value"],
  ["fill", "100", "value = '1,00'"],
  ["fill", "Ada", "form.innerHTML = '<input id=a>'"],
])("%s of %s is not kept by a field that does %s", async ([action, value, handler]) => {
  const agent = await form(`<input id="a" oninput="${handler}">`);
  expect((await agent.act({ action, target: "#a", value })).error?.details.reason).toBe("value_not_kept");
});

test("typing goes on while the page counts and repeats it, and stops if the row becomes another's", async () => {
  const agent = await form(`<li><b id="heading">Untitled</b> <label for="a">Title <i id="n">0</i>/80</label>
      <input id="a" name="a" oninput="setTimeout(() => { heading.textContent = value; n.textContent = value.length })">
    <li><b id="order">Order 1</b> <input id="b" name="b" oninput="setTimeout(() => order.textContent = 'Order 2')">`);
  succeeded(await agent.act({ action: "type", target: "#a", value: "My day" }));
  expect((await agent.act({ action: "type", target: "#b", value: "Late" })).error?.details.reason).toBe("record");
  expect(await saved(agent)).toEqual(["My day", "L"]);
});

test("Enter goes to its target, and not to a button inside it that has the focus", async () => {
  const agent = await rig.open(`<div id="card" role="link" tabindex="0" onkeydown="hit('key', event.target.id)">
    Report <button id="remove">Delete</button></div><script>document.querySelector("button").focus()</script>`);
  const enter = (target: string) => agent.act({ action: "press", key: "Enter", target });
  expect((await enter("body")).error?.details).toMatchObject({ reason: "input_not_delivered", effect_state: "none" });
  succeeded(await enter("#card"));
  expect(await rig.site.waitFor("key")).toBe("card");
});

test("a select that does not name its list leaves the options of another alone", async () => {
  const agent = await rig.open(`<ul role="listbox"><li role="option" onclick="hit('chosen', 'from')">Oslo</ul>
    <button aria-haspopup="listbox" onclick="setTimeout(() => list.hidden = false, 100)">To</button>
    <ul role="listbox" id="list" hidden><li role="option" onclick="hit('chosen', 'to')">Oslo</ul>`);
  succeeded(await agent.act({ action: "select", target: "button", value: "Oslo" }));
  expect(await rig.site.waitFor("chosen")).toBe("to");
});

test("a switch that moves once its server has agreed is confirmed", async () => {
  const slow = rig.site.route("/slow", () => setTimeout(100, "Saved"));
  const agent = await rig.open(`<div role="switch" aria-checked="false"
    onclick="fetch('${slow}').then((answer) => answer.text()).then(() => hit('on', this.ariaChecked = 'true'))">Wi-Fi</div>`);
  succeeded(await agent.act({ action: "check", target: "div" }));
  expect(await rig.site.waitFor("on")).toBe("true");
});

test("typing ends with the Enter that leaves the page", async () => {
  const agent = await rig.open(`<form action="/hit/search"><input name="q"></form>`);
  const { error } = await agent.act({ action: "type", target: "input", value: "ab\ncd" });
  expect(error?.details).toMatchObject({ effect_state: "committed", typed: 3 });
  expect(rig.site.hits("search")).toEqual([{ q: "ab" }]);
});

test("read-only and disabled fields are refused, untouched", async () => {
  const agent = await form(
    `<input name="a" value="kept" readonly><fieldset disabled><input id="b" value="kept"></fieldset>
    <label><input type="checkbox" disabled> Gift</label>`,
  );
  expect((await agent.click("label", { timeout_ms: 300 })).error?.details.reason).toBe("disabled");
  expect((await agent.fill("[name=a]", "x", { timeout_ms: 300 })).error?.details.reason).toBe("readonly");
  expect((await agent.fill("#b", "x", { timeout_ms: 300 })).error?.details.reason).toBe("disabled");
  expect(await saved(agent)).toEqual(["kept"]);
  expect(await agent.read()).not.toContain('"x"');
});

test("dates, times, colours, ranges and numbers take their standard form, and no other", async () => {
  const values = {
    date: "2026-12-31",
    time: "23:59",
    "datetime-local": "2026-12-31T23:59",
    month: "2026-12",
    week: "2026-W52",
    color: "#ff8800",
    range: "70",
    number: "-12.5",
  };
  const agent = await form(
    Object.keys(values)
      .map((type) => `<input type="${type}" name="${type}">`)
      .join(""),
  );
  for (const [type, value] of Object.entries(values)) {
    succeeded(await agent.fill(`[type=${type}]`, value));
    expect((await agent.fill(`[type=${type}]`, "31/12")).error?.code).toBe("INVALID_ARGUMENT");
  }
  expect(await saved(agent)).toEqual(Object.values(values));
});

test("a native select gets one trusted change, and refuses a choice that fits two options", async () => {
  const agent = await form(`<select name="a" onchange="hit('change', [this.value, event.isTrusted])">
      <option>Sweden<option>Spain<option disabled>Samoa<optgroup label="More"><option value="ch">Switzerland
      <option value="g1">Georgia<option value="g2">Georgia<option value="jp">日本</optgroup></select>
    <select name="b" multiple><option selected>Ham<option>Egg<option>Jam</select>
    <input name="c" list="towns"><datalist id="towns"><option value="Oslo"></datalist>`);
  const select = (value: string, target = "[name=a]") =>
    agent.act({ action: "select", target, value, timeout_ms: 1_000 });
  expect((await select("Georgia")).error?.code).toBe("TARGET_AMBIGUOUS");
  expect((await select("Samoa")).error?.details.reason).toBe("disabled");
  expect((await select("Narnia")).error?.details.options).toContain("Spain");
  succeeded(await select("Switzerland"));
  succeeded(await select("g2"));
  succeeded(await agent.click("[value=g1]"));
  succeeded(await select("日本"));
  succeeded(await agent.act({ action: "select", target: "[name=b]", values: ["Egg", "Jam"] }));
  succeeded(await select("oslo", "[name=c]"));
  expect(await saved(agent)).toEqual(["jp", "Egg", "Jam", "Oslo"]);
  expect(rig.site.hits("change")).toEqual([
    ["ch", true],
    ["g2", true],
    ["g1", true],
    ["jp", false],
  ]);
});

test("a custom select that opens on the press is chosen in, and says what it offers", async () => {
  const agent =
    await rig.open(`<div role="listbox" aria-label="Other"><div role="option" onclick="hit('wrong')">Large</div></div>
    <div role="combobox" aria-label="Size" aria-expanded="false" aria-controls="list" id="box"
      onpointerdown="list.hidden = false; this.ariaExpanded = true">Choose</div>
    <div role="listbox" id="list" hidden style="position: absolute; top: 20px; background: white" onpointerup="hit('released')"
      onclick="hit('chosen', event.target.textContent)">
      <div role="option">Small</div><div role="option">Twin</div><div role="option">Twin</div><div role="option">Large</div></div>`);
  const select = (value: string) => agent.act({ action: "select", target: "#box", value, timeout_ms: 2_000 });
  expect((await select("Twin")).error?.code).toBe("TARGET_AMBIGUOUS");
  expect((await select("Huge")).error?.details).toMatchObject({
    reason: "no_option",
    options: ["Small", "Twin", "Twin", "Large"],
  });
  succeeded(await select("Large"));
  expect(await rig.site.waitFor("chosen")).toBe("Large");
  expect(rig.site.hits("wrong")).toEqual([]);
});

test("styled boxes are operated through their labels, past a link in one", async () => {
  const hidden = [
    "display: none",
    "opacity: 0; position: absolute",
    "position: absolute; left: -9999px",
    "width: 0; height: 0; margin: 0",
  ];
  const agent = await form(
    hidden
      .map(
        (style, index) => `<p><label><input type="checkbox" name="b${index}" style="${style}">
    Box <a href="/hit/followed">with its very long terms</a> ${index}</label>`,
      )
      .join(""),
  );
  expect(agent.refs("checkbox")).toHaveLength(hidden.length);
  for (const target of agent.refs("checkbox")) {
    succeeded(await agent.act({ action: "check", target }));
    expect((await agent.act({ action: "check", target })).data.unchanged).toBe(true);
  }
  succeeded(await agent.act({ action: "check", target: "[name=b0]", checked: false }));
  expect(await saved(agent)).toEqual(["on", "on", "on"]);
});

test("hover, double and right clicks, and chords arrive as a person's do", async () => {
  const agent = await rig.open(`<style>nav a { display: none } nav:hover a { display: block }</style>
    <nav><button>Menu</button><a href="#" onclick="hit('item')">Item</a></nav>
    <button ondblclick="hit('double')" oncontextmenu="hit('right'); return false"
      onkeydown="event.key === 'K' && hit('chord', [event.ctrlKey, event.shiftKey, event.code])">Row</button>`);
  const row = agent.ref("button", "Row");
  expect((await agent.act({ action: "hover", target: agent.ref("button", "Menu") })).data.changes).toContain("Item");
  succeeded(await agent.click("a"));
  succeeded(await agent.act({ action: "hover", target: "body", as_seen: false }));
  succeeded(await agent.click(row, { click_count: 2 }));
  succeeded(await agent.click(row, { button: "right" }));
  succeeded(await agent.act({ action: "press", target: row, key: "ctrl+shift+k" }));
  expect(await rig.site.waitFor("chord")).toEqual([true, true, "KeyK"]);
  await Promise.all(["item", "double", "right"].map((name) => rig.site.waitFor(name)));
});

test("a named secret is typed at its own origin only, and never shown or logged", async () => {
  const value = "tr0ub4dor-and-3";
  await rig.pillion.cliWithInput(`${value}\n`, "secret", "set", "login", "--origin", rig.site.origin);
  const foreign = rig.site.crossOriginPage(`<input aria-label="Foreign" oninput="hit('stolen')">`);
  const agent = await form(`<input name="a" aria-label="Word" oninput="echo.textContent = this.value"><input name="b">
    <p id="echo"></p><iframe src="${foreign}"></iframe>`);
  const replies = [
    await agent.act({ action: "fill", target: agent.ref("textbox", "Foreign"), secret: "login" }),
    await agent.act({ action: "fill", target: "[name=a]", secret: "unknown" }),
    await agent.act({ action: "fill", target: "[name=a]", secret: "login" }),
    await agent.act({ action: "type", target: "[name=b]", secret: "login" }),
  ];
  expect(replies.map(({ error }) => error?.code)).toEqual(["FORBIDDEN", "NOT_FOUND", undefined, undefined]);
  expect(await saved(agent)).toEqual([value, value]);
  expect(rig.site.hits("stolen")).toEqual([]);
  expect(JSON.stringify([replies, await agent.read(), (await rig.cli("secret", "list")).stdout])).not.toContain(value);
  await agent.stop();
  const holders = readdirSync(rig.pillion.home, { recursive: true, withFileTypes: true }).filter(
    (file) =>
      file.isFile() &&
      /\.(?:(?:nd)?json|log)$/.test(file.name) &&
      !file.parentPath.includes("profile") &&
      readFileSync(join(file.parentPath, file.name), "utf8").includes(value),
  );
  expect(holders.map(({ name }) => name)).toEqual(["secrets.json"]);
});
