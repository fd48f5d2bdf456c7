import { describe, expect, test } from "vitest";
import { useKernel } from "../support/kernel.ts";

const page = useKernel();

const withoutRefs = (text = "") => text.replace(/@e\d+ /g, "");

/** The changes of a click on a button that runs `code`. */
async function changesOf(html: string, code: string, maxChars = 12_000) {
  await page.open(`<button id="go">Go</button>${html}<script>go.onclick = () => { ${code} }</script>`);
  await page.view({ maxChars });
  return withoutRefs((await page.act("#go")).changes);
}

describe("a list that writes its rows into the nodes that it has", () => {
  const list = (row: string) => `<ul id="list"></ul><script>const files = ["keep", "old1", "old2", "thesis", "report"];
    function draw() {
      while (list.children.length > files.length) list.lastChild.remove();
      while (list.children.length < files.length) list.insertAdjacentHTML("beforeend", "<li>x${row}</li>");
      files.forEach((file, index) => (list.children[index].firstChild.data = file + " "));
    } draw()</script>`;

  test("names the rows that have been deleted", async () => {
    expect(await changesOf(list(""), "files.splice(1, 2); draw()")).toBe("- old1\n- old2");
  });

  test("also gives the rows whose refs are others now", async () => {
    expect(await changesOf(list("<button>Open</button>"), "files.splice(2, 1); draw()")).toBe(
      "- old2\n~ - thesis [button Open]\n~ - report [button Open]",
    );
  });

  test("names the deleted row although the others have aged", async () => {
    const rows = ["a", "b", "c"].map((name) => `<li onclick="">${name} 1s ago`).join("");
    const code = `u.lastChild.remove(); u.children[0].textContent = "b 4s ago"; u.children[1].textContent = "c 4s ago"`;

    expect(await changesOf(`<ul id="u">${rows}</ul>`, code)).toBe(
      "~ - [clickable b 4s ago]\n~ - [clickable c 4s ago]\n- a 1s ago",
    );
  });

  test("gives a new order", async () => {
    expect(await changesOf(list(""), "files.sort(); draw()")).toBe("~ - report\n~ - thesis");
  });
});

test.for([
  ["a row with its other cells", `<table><tr><td>Tea<td id="n">1</table>`, "n.textContent = 2", "~ Tea|2"],
  ["a number with the line above", `<h2>Revenue</h2><p id="n">640</p>`, "n.textContent = 7", "  Revenue\n~ 7"],
  [
    "only what differs in a part drawn anew",
    `<div id="d"><p>One<p>Two</div>`,
    `d.innerHTML = "<p>One<p>New<p>Two"`,
    "+ New",
  ],
  ["only the new line of a log", `<pre id="l">one\ntwo\n</pre>`, `l.textContent += "three\\n"`, "+ three"],
  ["an item that has moved", `<ul id="u"><li id="a">Ash<li>Elm<li>Oak</ul>`, "u.append(a)", "  Oak\n~ - Ash"],
  [
    "a child that its parent's class hides",
    `<style>.shut p { display: none }</style><div id="d"><h2>Notes</h2><p>Details</p></div>`,
    `d.className = "shut"`,
    "- Details",
  ],
  ["where the focus has gone", `<input id="i" aria-label="Name">`, "i.focus()", "~ [textbox Name; focused]"],
  [
    "a dialog first",
    `<p id="p">Draft</p><dialog id="d"><p>Sure?</p></dialog>`,
    `p.textContent = "Unsaved"; d.showModal()`,
    "(modal dialog:)\n+ Sure?\n(behind the dialog:)\n~ Unsaved",
  ],
  ["no age that has moved on", `<p id="p">13 minutes ago</p>`, `p.textContent = "14 minutes ago"`, ""],
  [
    "a time that the action has set",
    `<p id="p">Start 12:00:00</p>`,
    `p.textContent = "Start 12:00:05"`,
    "~ Start 12:00:05",
  ],
  [
    "nothing for a class that shows nothing",
    `<div id="a" style="cursor: move"><span>inject</span></div><div id="b" style="cursor: pointer"><a href="#">link</a> text</div>`,
    `a.className = b.className = "on"`,
    "",
  ],
  [
    "a role that has passed to another node",
    `<p><span id="k" role="button">keep</span> <span id="t">old</span></p>`,
    `t.role = "button"; k.role = null`,
    "~ keep\n+ [button old]",
  ],
])("changes tell %s", async ([, html, code, changes]) => expect(await changesOf(html!, code!)).toBe(changes));

test("changes tell of a field that is revealed beyond what the view held", async () => {
  const html = `${"<p>Some row of a long page</p>".repeat(80)}<div id="e" hidden><textarea aria-label="City"></textarea><p></p></div>`;

  expect(await changesOf(html, `e.hidden = false; e.lastChild.textContent = "Press Escape"`, 300)).toBe(
    "+ [textbox City]\n+ Press Escape",
  );
});

test("what has gone is told however much has come, and what does not fit is declared", async () => {
  const code = `old.remove(); document.body.insertAdjacentHTML("beforeend", "<p>A new line</p>".repeat(400))`;

  expect(await changesOf(`<p id="old">Old line</p>`, code)).toMatch(
    /^(\+ A new line\n)+- Old line\n\(more changed: read the page again\)$/,
  );
});

describe("work that the page puts off", () => {
  test("is waited for, timer after timer", async () => {
    const code = `out.textContent = "Wait"; setTimeout(() => setTimeout(() => (out.textContent = "Menu"), 40), 40)`;

    expect(await changesOf(`<p id="out"></p>`, code)).toBe("+ Menu");
  });

  test("includes a fade", async () => {
    const html = `<p id="out" style="transition: opacity 80ms">Menu</p>`;

    expect(await changesOf(html, "out.style.opacity = 0")).toBe("- Menu");
  });

  test("holds up no action that has none", async () => {
    await page.open(
      `<button id="go" onclick="textContent = 'Gone'">Go</button><script>setTimeout(() => {}, 9000)</script>`,
    );
    await page.view();
    await page.act("#go");

    // A confirmation is repeatable, and has the changes only if it had nothing to wait for.
    expect((await page.call("confirm", { id: page.lastActionId })).changes).toBe("~ [@e1 button Gone]");
  });
});

test("a list that is edited at random can be followed from its changes alone", async () => {
  await page.open(`<ul id="list"></ul><script>let seed = 7, next = 0; const items = [];
    const random = (below) => (seed = (seed * 48271) % 2147483647) % below;
    function edit() {
      if (items.length > 0 && random(3) === 0) items.splice(random(items.length), 1);
      else items.splice(random(items.length + 1), 0, "item" + next++);
      if (random(2)) return void (list.innerHTML = items.map((item) => "<li>" + item).join(""));
      while (list.children.length > items.length) list.lastChild.remove();
      while (list.children.length < items.length) list.insertAdjacentHTML("beforeend", "<li>x");
      items.forEach((item, index) => (list.children[index].firstChild.data = item));
    }</script>`);
  await page.view();
  const known = new Set<string>();

  for (let round = 0; round < 60; round++) {
    await page.change("edit()");
    const changes = await page.call("changes", { maxChars: 3_000 });
    expect(changes).toMatch(/^(?:\+ - |- )item\d+$/);
    if (changes.startsWith("+")) known.add(changes.slice(4));
    else known.delete(changes.slice(2));
    expect(known).toEqual(new Set(await page.cdp.evaluate("items")));
  }
});
