import { Agent } from "../../test/support/agent.ts";
import type { Fields } from "../../test/support/json.ts";
import { succeeded, textOf } from "../../test/support/mcp.ts";
import { Pillion } from "../../test/support/pillion.ts";
import { nodeIn, nodesIn } from "../../test/support/view.ts";
import type { Connect, Entry, FirstView, JobStep } from "../adapter.ts";
import { toolListOf } from "../recorded-client.ts";

export const WHOLE_PAGE = { scope: "page", max_chars: 5_000_000 };

const fillStep = ({ ref, value }: Entry) => ({ action: "fill", target: ref, value });

function jobStep(step: JobStep): Fields {
  if ("url" in step) return { action: "goto", url: step.url };
  const target = `${step.role} ${JSON.stringify(step.name)}`;
  return step.value === undefined ? { action: "click", target } : { action: "fill", target, value: step.value };
}

/** Pillion over MCP on the `cdp` link, with every check on. */
export const pillion: Connect = async (browser, teardown) => {
  // The same handshake as the peers get.
  const mcp = await teardown.own(new Pillion()).mcp({ negotiation: "initialize" });
  await mcp.client.listTools();
  const replies: string[] = [];

  async function call(tool: string, args?: Fields) {
    const reply = succeeded(await mcp.call(tool, args));
    replies.push(textOf(reply.raw));
    return reply;
  }

  const start = () => Agent.start({ call }, { mode: "cdp", cdp_url: browser.httpUrl, url: "about:blank" });
  let agent = await start();

  async function evaluate(script: string) {
    return JSON.stringify((await agent.call("browser_execute_js", { script, read_only: true })).data);
  }

  return {
    replies,
    navigate: (url) => agent.goto(url, { view: false }),
    open: (url) => agent.goto(url).then(() => agent.view),
    ref: (view, role, name, nth) => (nodesIn(view, role, name)[nth ?? -1] ?? nodeIn(view, role, name)).ref,
    click: (ref) => agent.click(ref),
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
        // The view that a batch ends with folds what the page before it had too.
        const reads = read === "controls" ? [{ action: "read", interactive_only: true }] : [];
        const { data } = await agent.act({ steps: [...steps.map(jobStep), ...reads], timeout_ms: 50_000 });
        return data.steps.at(-1).view ?? data.sync?.view ?? data.changes;
      },
      names: (view, role) => nodesIn(view, role).map(({ name }) => name),
    },
    toolList: () => toolListOf(mcp.client),
  };
};

export const pillionFirstView: FirstView = async (executable, url, teardown) => {
  const installation = teardown.own(new Pillion());
  installation.configure({ browser_path: executable });
  const mcp = await installation.mcp({ negotiation: "initialize" });
  return (await Agent.start(mcp, { mode: "launch", headless: true, url })).view;
};
