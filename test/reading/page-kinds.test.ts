import { expect, test } from "vitest";
import { succeeded, useRig } from "../support/index.ts";

const rig = useRig("extension");

const withoutRefs = (view: string) => view.replace(/@e\d+ /g, "");
const serve = (path: string, type: string, body: string) =>
  rig.site.route(path, (_request, response) => void response.writeHead(200, { "content-type": type }).end(body));

test("an element with a listener has a ref, and so have the items of a list that listens for them", async () => {
  const agent = await rig.open(`<div id="app"><p id="note">Plain</p><p>Prose</p>
    <div><div><div><ul id="files"><li>a.txt<li>b.txt</ul></div></div></div>
    <ul id="tasks"><li>Milk <button>Done</button></ul><ul id="ranks"><li>Tea <button>Drop</button></ul></div>
    <script>note.onclick = () => hit("note"); for (const list of [files, tasks]) list.addEventListener("click", () => {});
    ranks.addEventListener("pointerdown", () => {});
    for (const key in app) if (key.startsWith("on")) app.addEventListener(key.slice(2), () => {})</script>`);

  expect(withoutRefs(agent.view).split("\n")).toEqual([
    ...["[clickable Plain]", "Prose", "- [clickable a.txt]", "- [clickable b.txt]"],
    ...["- Milk [button Done]", "- [clickable]Tea [button Drop]"],
  ]);
  succeeded(await agent.click(agent.ref("clickable", "Plain")));
  await rig.site.waitFor("note");
});

test("SVG and XML documents are read and acted on", async () => {
  const room = rig.site.page("<h1>Room</h1>");
  const plan = `<svg xmlns="http://www.w3.org/2000/svg"><a href="${room}"><text x="10" y="80">Room 2</text></a></svg>`;
  const agent = await rig.open(serve("/plan.svg", "image/svg+xml", plan));

  expect(succeeded(await agent.click(agent.ref("link", "Room 2"))).data.sync.view).toBe("# Room");
  succeeded(await agent.goto(serve("/list.xml", "application/xml", "<list><name>Kettle</name></list>")));
  expect(agent.view).toContain("Kettle");
  succeeded(await agent.click(agent.refs("clickable")[0]!));
});

test("a frameset scans whole, and scans keep indentation", async () => {
  const left = rig.site.page("<p>Contents</p>");
  const right = rig.site.page(`<div style="white-space: pre"><div>if ready:</div><div>    go()</div></div>`);
  const frames = `<frameset cols="30%,*"><frame src="${left}"><frame src="${right}"></frameset>`;
  const agent = await rig.open(serve("/frames", "text/html", frames));

  for (const format of ["markdown", "text"])
    expect(succeeded(await agent.call("browser_scan", { format })).data.content).toMatch(
      /Contents\s+if ready:\n+ {4}go/,
    );
});
