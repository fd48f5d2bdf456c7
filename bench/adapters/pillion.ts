import assert from "node:assert/strict";
import { Agent } from "../../test/support/agent.ts";
import type { Fields } from "../../test/support/json.ts";
import { succeeded, textOf } from "../../test/support/mcp.ts";
import { Pillion } from "../../test/support/pillion.ts";
import { until } from "../../test/support/until.ts";
import { nodeIn, nodesIn } from "../../test/support/view.ts";
import type { Adapter, Connect, Entry, FirstView, JobStep } from "../adapter.ts";
import { toolListOf } from "../recorded-client.ts";

export const WHOLE_PAGE = { scope: "page", max_chars: 5_000_000 };

const fillStep = ({ ref, value }: Entry) => ({ action: "fill", target: ref, value });

function jobStep(step: JobStep): Fields {
  if ("url" in step) return { action: "goto", url: step.url };
  const target = `${step.role} ${JSON.stringify(step.name)}`;
  return step.value === undefined ? { action: "click", target } : { action: "fill", target, value: step.value };
}

/** Pillion on the `cdp` link. */
export const pillion: Connect = (browser, teardown) =>
  overMcp(teardown.own(new Pillion()), { mode: "cdp", cdp_url: browser.httpUrl });

/** Pillion as people use it: through the extension, in a tab behind their own. */
export const pillionWithExtension: Connect = async (browser, teardown) => {
  const installation = teardown.own(new Pillion());
  await browser.loadExtension(await installation.setUpExtension());
  return overMcp(installation, { mode: "extension" });
};

/** Every check is on. */
async function overMcp(installation: Pillion, link: Fields): Promise<Adapter> {
  // The same handshake as the peers get.
  const mcp = await installation.mcp({ negotiation: "initialize" });
  await mcp.client.listTools();
  const replies: string[] = [];

  async function call(tool: string, args?: Fields) {
    const reply = succeeded(await mcp.call(tool, args));
    replies.push(textOf(reply.raw));
    return reply;
  }

  const start = () => Agent.start({ call }, { ...link, url: "about:blank" });
  // An extension takes a moment to connect.
  let agent = await until(start);

  async function evaluate(script: string) {
    return JSON.stringify((await agent.call("browser_execute_js", { script, read_only: true })).data);
  }

  return {
    replies,
    navigate: (url) => agent.goto(url, { view: false }),
    open: (url) => agent.goto(url).then(() => agent.view),
    ref: (view, role, name, nth) => (nodesIn(view, role, name)[nth ?? -1] ?? nodeIn(view, role, name)).ref,
    click: (ref) => agent.click(ref),
    async clickByCommand(ref) {
      const { stdout, code } = await installation.cli("click", ref, "--context-id", agent.contextId ?? "");
      assert.equal(code, 0);
      replies.push(stdout);
    },
    fill: (entry) => agent.act(fillStep(entry)),
    controls: {
      tick: (target) => agent.act({ action: "check", target }),
      select: ({ ref, value }) => agent.act({ action: "select", target: ref, value }),
      enter: (target) => agent.act({ action: "press", target, key: "Enter" }),
    },
    async submit(entries, button) {
      await agent.act({ steps: [...entries.map(fillStep), { action: "click", target: button }] });
      return agent.view;
    },
    screenshot: async () => (await agent.call("browser_screenshot")).images[0],
    evaluate,
    wholeView: () => agent.read(WHOLE_PAGE),
    defaultView: () => agent.read(),
    async startOver() {
      await agent.stop();
      agent = await start();
    },
    jobs: {
      async run(steps, read) {
        // The guide says to send the work with `view: false`, which still gives the page's title and messages.
        const look = read === "controls" ? [{ action: "read", interactive_only: true }] : [];
        const reply = await agent.act({ steps: [...steps.map(jobStep), ...look], view: false, timeout_ms: 50_000 });
        return read === "controls" ? reply.data.steps.at(-1).view : textOf(reply.raw);
      },
      names: (view, role) => nodesIn(view, role).map(({ name }) => name),
    },
    toolList: () => toolListOf(mcp.client),
  };
}

export const pillionFirstView: FirstView = async (executable, url, teardown) => {
  const installation = teardown.own(new Pillion());
  installation.configure({ browser_path: executable });
  const mcp = await installation.mcp({ negotiation: "initialize" });
  return (await Agent.start(mcp, { mode: "launch", headless: true, url })).view;
};
