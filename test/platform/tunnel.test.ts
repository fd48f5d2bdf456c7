import type { ChildProcess } from "node:child_process";
import { existsSync } from "node:fs";
import type { ServerResponse } from "node:http";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { newToken, serveHttp } from "../support/http.ts";
import { Agent, expectRefusal, type Reply, succeeded, Teardown, until, useRig } from "../support/index.ts";
import type { Fields } from "../support/json.ts";
import { canMakeOtherHost, OtherHost } from "../support/other-host.ts";

describe.runIf(process.env.PILLION_EVERY_LINK && canMakeOtherHost)(
  "an agent behind an SSH tunnel",
  { timeout: 60_000 },
  () => {
    const rig = useRig("extension");
    const teardown = new Teardown();
    let host: OtherHost;
    let tunnel: ChildProcess;
    let port: string;
    let token: string;

    beforeAll(async () => {
      port = new URL(await serveHttp(rig.pillion, teardown)).port;
      token = await newToken(rig.pillion, "far away");
      host = await OtherHost.start(teardown, [
        rig.pillion.home,
        rig.pillion.cwd,
        rig.browser.downloads.replace(/Downloads$/, ""),
      ]);
      tunnel = await host.tunnelTo(port);
    });
    afterAll(() => teardown.close());

    /** The agent's MCP client is curl, on the other host. */
    const mcp = {
      async call(name: string, args: Fields = {}): Promise<Reply> {
        const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } });
        const headers = [
          `authorization: Bearer ${token}`,
          "content-type: application/json",
          "accept: application/json, text/event-stream",
        ];
        const printed = await host.curl(
          ...headers.flatMap((each) => ["-H", each]),
          "--data",
          body,
          `${host.origin}/mcp`,
        );
        return JSON.parse(JSON.parse(/\{.*/.exec(printed)![0]).result.content[0].text);
      },
    };
    const linkFor = async (action: string, path: string) =>
      succeeded(await mcp.call("browser_files", { action, path })).data.url;

    test("uploads and downloads without a shared disk", async () => {
      const receipt = rig.site.route("/receipt", (_request, response) => {
        response.writeHead(200, { "content-disposition": "attachment; filename=receipt.txt" }).end("Paid in full");
      });
      const page = `<input type="file" onchange="files[0].text().then((text) => fetch('/hit/file', { method: 'POST', body: text }))"><a href="${receipt}">Receipt</a>`;
      await host.run("sh", "-c", `seq 200000 > ${host.disk}/claim.txt`);
      expect([existsSync(`${host.disk}/claim.txt`), await host.run("ls", rig.pillion.home)]).toEqual([false, ""]);
      await expect(host.curl(`http://127.0.0.1:${port}/mcp`)).rejects.toThrow("connect");
      const agent = await Agent.start(mcp, { url: rig.site.page(page) });

      await host.curl("--fail", "-T", `${host.disk}/claim.txt`, await linkFor("put", "claim.txt"));
      succeeded(await agent.act({ action: "upload", target: "input", files: ["claim.txt"] }));
      succeeded(await agent.act({ action: "download", target: "a" }));

      expect(await rig.site.waitFor("file")).toBe(
        `${Array.from({ length: 200_000 }, (_, line) => line + 1).join("\n")}\n`,
      );
      expect(await host.curl("--fail", await linkFor("get", "receipt.txt"))).toBe("Paid in full");
      await agent.stop();
    });

    test.each([undefined, "order-1"])(
      "buys once if the tunnel is cut in mid-click and it repeats the call (key: %s)",
      async (idempotency_key) => {
        const orders: ServerResponse[] = [];
        rig.site.route("/order", (_request, response) => void orders.push(response));
        // The click lasts until the site answers.
        const buy = "const order = new XMLHttpRequest(); order.open('POST', '/order', false); order.send()";
        const page = `<button id="buy" onclick="${buy}">Buy</button><button id="done" onclick="hit('done')">Done</button>`;
        const agent = await Agent.start(mcp, { url: rig.site.page(page) });
        const cutOff = expect(agent.click("#buy", { idempotency_key })).rejects.toThrow();
        await until(() => orders.length > 0);

        tunnel.kill("SIGKILL");
        await cutOff;
        tunnel = await host.tunnelTo(port);
        orders[0]!.end();
        const repeated = await agent.click("#buy", { idempotency_key });

        if (idempotency_key) expect(repeated.warnings).toContainEqual(expect.stringContaining("nothing was sent"));
        else expectRefusal(repeated, "CONTEXT_REVOKED", "unknown_outcome");
        await agent.sync();
        succeeded(await agent.click("#done"));
        await rig.site.waitFor("done");
        expect(orders).toHaveLength(1);
        await agent.stop();
      },
    );
  },
);
