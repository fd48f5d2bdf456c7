import { describe, expect, test } from "vitest";
import { type Agent, expectRefusal, succeeded, useRig } from "../support/index.ts";

const rig = useRig("launch", { env: { PILLION_DURATIONS: '{"lateCommitMs":250}' } });

/** A page whose Save button sends what `state` evaluates to. */
const open = (html: string, state: string) =>
  rig.open(`${html}<button id="save" onclick="hit('saved', report())">Save</button>
    <script>const report = () => (${state})</script>`);

async function saved(agent: Agent) {
  const before = rig.site.hits("saved").length;
  succeeded(await agent.click("#save", { as_seen: false }));
  return rig.site.waitFor("saved", before + 1);
}

const type = (agent: Agent, value: string, target?: string) => agent.act({ action: "type", value, target });
const expectNotKept = (reply: Awaited<ReturnType<Agent["act"]>>) =>
  expectRefusal(reply, "ACTION_FAILED", "value_not_kept", "committed");

describe("editors", () => {
  test("a text that was read in part is not filled back in without the rest", async () => {
    const long = Array.from({ length: 60 }, (_, index) => `note ${index}`).join("\n");
    const agent = await open(
      `<div style="height:100px;overflow:auto"><div id="ed" contenteditable style="white-space:pre"
        onbeforeinput="lines = event.data.split('\\n').length; return false"><div>line 0</div><div>line 1</div
        ><div contenteditable="false" style="height:8000px"></div></div></div>
      <textarea id="notes">${long}</textarea><script>let lines = 400</script>`,
      "[lines, notes.value]",
    );
    expect(agent.view).toContain('value="line 0\\nline 1" (partial');
    expectRefusal(await agent.fill("#ed", "row 0\nline 1"), "PRECONDITION_FAILED", "partial_read");
    expectRefusal(await agent.fill("#ed", "row", { replace: "line 0" }), "INVALID_ARGUMENT");
    expectRefusal(await agent.fill("#notes", `${long.slice(0, 199)} more`), "PRECONDITION_FAILED", "partial_read");
    expect(await saved(agent)).toEqual([400, long]);

    await agent.read({ target: "#notes" });
    succeeded(await agent.fill("#notes", long.slice(0, 199)));
    expect(await saved(agent)).toEqual([400, long.slice(0, 199)]);
  });

  test("text that an editor indents, closes or ignores is a failure", async () => {
    const agent = await open(
      `<textarea id="closing" oninput="value = value.replaceAll('\\n', '\\n    ') + '\\n}'"></textarea>
      <textarea id="mirror">old</textarea>
      <div id="deaf" role="textbox" style="height:60px" onpaste="return false">old text</div>
      <script>
        deaf.editContext = new EditContext();
        let model = "old", all = false;
        mirror.onkeydown = (event) => void (all ||= event.ctrlKey && event.key === "a");
        mirror.onbeforeinput = (event) => {
          mirror.value = model = (all ? "" : model) + event.data.replaceAll("\\n", "\\n  ");
          return (all = false);
        };
      </script>`,
      "model",
    );
    expectNotKept(await agent.fill("#closing", "if (a) {\n  b();"));
    expectNotKept(await agent.fill("#mirror", "if a:\nb()"));
    expectNotKept(await agent.fill("#deaf", "new text\n"));
    expectNotKept(await type(agent, "new", "#deaf"));
    succeeded(await agent.fill("#mirror", "new"));
    expect(await saved(agent)).toBe("new");
  });

  test("one that commits late, one behind a hidden field and a terminal that empties its own are successes", async () => {
    const agent = await open(
      `<div id="late" contenteditable>old</div>
      <div id="box" style="position:relative;height:60px"><div style="overflow:hidden;position:relative;width:3px;height:0">
        <textarea aria-label="Query" style="position:absolute;width:1000px" oninput="drawn.textContent += value; value = ''"></textarea>
        </div><pre id="drawn" style="position:relative;margin:0;height:60px"></pre></div>
      <pre id="echo">$ </pre><input id="line" oninput="echo.textContent += value; value = ''">
      <input id="strict" oninput="why.textContent = 'Not a number: ' + value; value = ''"><p id="why" role="alert"></p>
      <div id="context" role="textbox" style="height:40px"></div>
      <script>
        late.onbeforeinput = ({ data }) => (setTimeout(() => (late.textContent = data), 60), false);
        context.editContext = new EditContext();
        context.editContext.ontextupdate = () => (context.textContent = context.editContext.text);
      </script>`,
      "[late, drawn, echo, context].map((each) => each.textContent)",
    );
    succeeded(await agent.fill("#late", "hello there"));
    succeeded(await agent.fill(agent.ref("textbox", "Query"), "SELECT 1"));
    succeeded(await type(agent, ";", "#box"));
    succeeded(await agent.fill("#line", "ls"));
    succeeded(await type(agent, " -l", "#line"));
    succeeded(await agent.fill("#context", "shared"));
    expectNotKept(await agent.fill("#strict", "abc"));
    expect(await saved(agent)).toEqual(["hello there", "SELECT 1;", "$ ls -l", "shared"]);
  });

  test("one that is the whole of a frame is filled and typed into", async () => {
    const agent = await open(
      `<iframe srcdoc="<body contenteditable>Old"></iframe><iframe srcdoc="Old" onload="contentDocument.designMode = 'on'"></iframe>`,
      "[0, 1].map((index) => frames[index].document.body.innerText)",
    );
    for (const target of agent.refs("textbox")) {
      const steps = [
        { action: "fill", target, value: "a\nb" },
        { action: "type", value: "c" },
      ];
      succeeded(await agent.act({ steps }));
    }
    expect(await saved(agent)).toEqual(["a\nbc", "a\nbc"]);
  });

  test("one that the page has moved into a frame is read, filled and copied from", async () => {
    const agent = await open(
      `<div id="note" contenteditable>Old</div><iframe srcdoc="<body>"></iframe>
      <button id="move" onclick="frames[0].document.body.append(note)">Move</button>`,
      "frames[0].document.body.textContent",
    );
    succeeded(await agent.click("#move"));
    await agent.read();
    succeeded(await agent.fill(agent.ref("textbox"), "New"));
    expect(await saved(agent)).toBe("New");
    const steps = ["A", "C"].map((key) => ({
      action: "press",
      target: agent.ref("textbox"),
      key: `ControlOrMeta+${key}`,
    }));
    expect(succeeded(await agent.act({ steps })).data.copied).toBe("New");
  });

  test("replace and select_text touch the one occurrence, and leave the formatting around it", async () => {
    const agent = await open(
      `<textarea id="area">one two\n  two three</textarea><input id="mail" type="email" value="ada@old.test">
      <div id="rich" contenteditable><p>Keep <b>this</b> and
        change <i>that</i></p><p>Next word</p></div>`,
      "[area.value, mail.value, rich.innerHTML.replace(/(\\s|&nbsp;)+/g, ' ')]",
    );
    expectRefusal(await agent.fill("#area", "2", { replace: "two" }), "TARGET_AMBIGUOUS");
    expectRefusal(await agent.fill("#area", "2", { replace: "four" }), "TARGET_MISSING");
    const steps = [
      { action: "fill", target: "#area", replace: "two t", value: "2\nt" },
      { action: "fill", target: "#mail", replace: "old", value: "new" },
      { action: "fill", target: "#rich", replace: "and change", value: "but not" },
      { action: "select_text", target: "#rich", value: "word" },
      { action: "press", key: "ControlOrMeta+B" },
    ];
    succeeded(await agent.act({ steps }));
    expect(await saved(agent)).toEqual([
      "one two\n  2\nthree",
      "ada@new.test",
      "<p>Keep <b>this</b> but not <i>that</i></p><p>Next <b>word</b></p>",
    ]);
  });
});

describe("fill", () => {
  test("sets sliders, code boxes and cells, and a button that waits for keyup is enabled", async () => {
    const agent = await open(
      `<div id="volume" role="slider" tabindex="0" aria-valuemin="0" aria-valuemax="500" aria-valuenow="20">Volume</div>
      <div id="code">${'<input maxlength="1" style="width:20px">'.repeat(6)}</div>
      <div id="pin">${'<input style="width:20px">'.repeat(4)}</div><div id="hours">${'<input style="width:20px">'.repeat(4)}</div>
      <table role="grid" id="grid"><tr><td tabindex="0" width="80">x<td tabindex="-1" id="cell" width="80"></table>
      <input id="nick" onkeyup="go.disabled = !value"><button id="go" disabled>Go</button>
      <script>
        const moves = { ArrowRight: 2, ArrowLeft: -2, PageUp: 50, PageDown: -50 };
        volume.onkeydown = ({ key }) => (volume.ariaValueNow = +volume.ariaValueNow + (moves[key] ?? 0), false);
        code.oninput = pin.oninput = ({ target }) => target.value && target.nextSibling?.focus();
        grid.onkeydown = ({ key, target }) => void (key.length === 1 && (target.textContent += key));
      </script>`,
      "[volume.ariaValueNow, ...[code, pin, hours].map((row) => [...row.children].map((box) => box.value).join()), grid.innerText, go.disabled]",
    );
    expectRefusal(await agent.fill("#volume", "501"), "INVALID_ARGUMENT");
    expectNotKept(await agent.fill("#volume", "25"));
    succeeded(await agent.fill("#volume", "310"));
    succeeded(await type(agent, "111111", "#code > :first-child"));
    expectRefusal(await agent.fill("#code", "4829131"), "INVALID_ARGUMENT");
    succeeded(await agent.fill("#code > :first-child", "482 913"));
    succeeded(await agent.fill("#pin > :first-child", "1234"));
    succeeded(await agent.fill("#hours > :first-child", "12.5"));
    succeeded(await agent.fill("#cell", "12"));
    succeeded(await type(agent, "yz", "td:first-child"));
    expect(succeeded(await agent.fill("#nick", "Ada")).data.changes).toContain("button Go");
    expect(await saved(agent)).toEqual(["310", "4,8,2,9,1,3", "1,2,3,4", "12.5,,,", "xyz\t12", false]);
  });

  test("does not reach a field behind a modal", async () => {
    const agent = await rig.open(`<div><div style="position:absolute;inset:0"><input oninput="hit('filled')"></div>
      <div style="position:fixed;inset:0"><div role="dialog"><button onclick="hit('closed')">Close</button></div></div></div>`);
    expectRefusal(await agent.fill("input", "x", { timeout_ms: 500 }), "TARGET_NOT_READY", "covered");
    succeeded(await agent.click("button"));
    await rig.site.waitFor("closed");
    expect(rig.site.hits("filled")).toEqual([]);
  });
});

test("select chooses among plain links in a list box", async () => {
  const agent = await rig.open(`<div role="combobox" aria-controls="list" aria-expanded="false" tabindex="0"
    onclick="list.hidden = false; ariaExpanded = true">Labels<div id="list" role="listbox" hidden
    onclick="hit('chosen', event.target.text)"><a href="#">bug</a> <a href="#">docs</a></div></div>`);
  succeeded(await agent.act({ action: "select", target: "[role=combobox]", value: "bug" }));
  expect(await rig.site.waitFor("chosen")).toBe("bug");
});

describe("keys at the focus", () => {
  test("follow it through Tab and Enter, into a frame and from block to block", async () => {
    const frame = rig.site.crossOriginPage(`<input onkeydown="event.key === 'Enter' && hit('framed', value)">`);
    const agent = await open(
      `<div id="blocks"><div contenteditable aria-label="Empty block"></div></div>
      <input id="given"><input id="family"><iframe src="${frame}"></iframe>
      <script>
        blocks.oninput = ({ target }) => (target.ariaLabel = "Paragraph block");
        blocks.onkeydown = ({ key, target }) => key !== "Enter" || (blocks.appendChild(target.cloneNode()).focus(), false);
      </script>`,
      "[...[...blocks.children].map((block) => block.textContent), given.value, family.value]",
    );
    succeeded(await type(agent, "One\nTwo", agent.ref("textbox", "Empty block")));
    succeeded(await agent.act({ action: "focus", target: "#given" }));
    succeeded(await type(agent, "Ada\tKing\t1815\n"));
    expect(await rig.site.waitFor("framed")).toBe("1815");
    expect(await saved(agent)).toEqual(["One", "Two", "Ada", "King"]);
  });

  test("do not follow one that the page has moved by itself, until it has been shown", async () => {
    let release = (_body: string) => {};
    const released = new Promise<string>((resolve) => (release = resolve));
    const agent = await open(
      `<input id="note"><button id="drop" onclick="removed++">Delete</button>
      <input id="ask" onkeydown="event.key === 'Enter' && (drop.focus(), event.preventDefault())">
      <script>
        let removed = 0;
        fetch("${rig.site.route("/steal", () => released)}").then(() => hit("stolen", drop.focus()));
      </script>`,
      "[note.value, removed]",
    );
    succeeded(await agent.fill("#note", "Hi"));
    release("");
    await rig.site.waitFor("stolen");
    expectRefusal(await agent.act({ action: "press", key: "Enter" }), "OBSERVATION_REQUIRED");
    expectRefusal(await type(agent, " "), "OBSERVATION_REQUIRED");
    expectRefusal(await type(agent, "a\n\n", "#ask"), "ACTION_FAILED", "input_not_delivered", "committed");
    expectRefusal(await agent.act({ action: "type", value: "a b", timeout_ms: 500 }), "TARGET_NOT_READY");
    expect(await saved(agent)).toEqual(["Hi", 0]);
  });
});

test("keys and Copy buttons use the session's clipboard, which another site gets only by a paste", async () => {
  const other = rig.site.crossOriginPage(`<input aria-label="Far" oninput="hit('far', value)">
    <button onclick="navigator.clipboard.readText().catch((error) => error.name).then((got) => hit('read', got))">Peek</button>`);
  const agent = await open(
    `<input id="from" value="cut me"><input id="to"><input id="pin" autocomplete="cc-csc" value="123"><p id="words">Say hello</p>
    <script>const copy = navigator.clipboard.writeText.bind(navigator.clipboard)</script>
    <button id="link" onclick="copy('link-123')">Copy link</button>
    <button id="old" onclick="to.select(); document.execCommand('copy')">Copy field</button>
    <iframe src="${other}"></iframe>`,
    "[from.value, to.value]",
  );
  const copied = async (target: string, value: string, key = "ControlOrMeta+C") => {
    const steps = [
      { action: "select_text", target, value },
      { action: "press", key },
    ];
    return succeeded(await agent.act({ steps })).data.copied;
  };
  const paste = async (target: string) =>
    succeeded(await agent.act({ action: "press", target, key: "ControlOrMeta+V" }));

  expect(await copied("#words", "hello")).toBe("hello");
  expect(await copied("#from", "cut", "ControlOrMeta+X")).toBe("cut");
  await paste("#to");
  expect(await saved(agent)).toEqual([" me", "cut"]);
  expect(succeeded(await agent.click("#old")).data.copied).toBe("cut");
  expect(succeeded(await agent.click("#link")).data.copied).toBe("link-123");
  const steps = ["A", "C"].map((key) => ({ action: "press", target: "#pin", key: `ControlOrMeta+${key}` }));
  expect(succeeded(await agent.act({ steps })).data.copied).toBeUndefined();

  succeeded(await agent.click(agent.ref("button", "Peek")));
  expect(await rig.site.waitFor("read")).toBe("NotAllowedError");
  await paste(agent.ref("textbox", "Far"));
  expect(await rig.site.waitFor("far")).toBe("link-123");
});
