import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { eachLink, succeeded } from "../support/index.ts";

eachLink(
  (rig) => {
    test("a batch in words waits for what its steps bring up, in a closed shadow root too", async () => {
      const agent = await rig.open(`
        <label>Name <input id="who"></label><label>Size <select id="size"><option>S<option>L</select></label>
        <button onclick="setTimeout(ask, 150)">Next</button><x-ask></x-ask>
        <script>function ask() {
          const root = document.querySelector("x-ask").attachShadow({ mode: "closed" });
          root.innerHTML = "<button>Confirm</button>";
          root.firstChild.onclick = () => hit("sent", [who.value, size.value]);
        }</script>`);
      const steps = [
        { action: "type", target: 'textbox "Name"', value: "Ada" },
        { action: "select", target: '"Size"', value: "L" },
        { action: "click", target: 'button "Next"', expect: [{ target: '"Name"', field: "value", equals: "Ada" }] },
        { action: "click", target: 'button "Confirm"' },
      ];

      succeeded(await agent.act({ steps }));

      expect(await rig.site.waitFor("sent")).toEqual(["Ada", "L"]);
      const missing = await agent.click('link "Next"', { timeout_ms: 400 });
      expect(missing.error).toMatchObject({
        code: "TARGET_MISSING",
        details: { near: [expect.stringContaining(`[${agent.ref("button", "Next")} `)] },
      });
    });

    test("words never pay a total that was not shown", async () => {
      const checkout = rig.site.page(
        `<main><button onclick="hit('paid')">Pay</button></main><aside>Total: $480.00</aside>`,
      );
      const agent = await rig.open(`<a href="${checkout}">Checkout</a>`);
      const pay = { action: "click", target: 'button "Pay"' };

      const blind = await agent.act({ steps: [{ action: "click", target: 'link "Checkout"' }, pay], view: false });
      expect(blind.error).toMatchObject({ code: "TARGET_CHANGED", details: { reason: "amount", step: 1 } });
      expect((await agent.click('"Pay"')).error).toMatchObject({ details: { reason: "amount" } });
      expect(rig.site.hits("paid")).toEqual([]);

      expect(await agent.read()).toContain("$480.00");
      succeeded(await agent.act(pay));
      await rig.site.waitFor("paid");
    });

    test.runIf(process.env.PILLION_EVERY_LINK)("words serve drags, files, scrolling and the shell", async () => {
      const agent =
        await rig.open(`<p draggable="true" ondragstart="event.dataTransfer.setData('text', 'card')">Card</p>
        <p ondragover="event.preventDefault()" ondrop="hit('dropped')" style="height:80px">Done</p>
        <label>Photo <input type="file" onchange="hit('file', files[0].name)"></label>
        <a href="data:text/plain,figures" download="report.txt">Report</a>
        <button style="margin-top:3000px" onclick="hit('sent')">Say "hi"</button>`);
      const [photo, output] = [join(rig.pillion.cwd, "photo.txt"), join(rig.pillion.cwd, "saved.txt")];
      writeFileSync(photo, "pixels");
      const steps = [
        { action: "drag", target: '"Card"', to: '"Done"' },
        { action: "upload", target: 'file "Photo"', files: [photo] },
        { action: "download", target: 'link "Report"', output },
        { action: "scroll", target: `button 'Say "hi"'` },
      ];

      succeeded(await agent.act({ steps }));
      await rig.cli("click", 'button "Say \\"hi\\""', "--session", agent.session, "--context-id", agent.contextId!);

      await rig.site.waitFor("sent");
      expect([rig.site.hits("dropped"), rig.site.hits("file")]).toEqual([[null], ["photo.txt"]]);
      expect(readFileSync(output, "utf8")).toBe("figures");
    });

    test("words reach into visible frames, and must be unique across them", async () => {
      const frame = (name: string) =>
        rig.site.crossOriginPage(
          `<section aria-label="Card"><p>Ends in 42</p><button onclick="hit('used', '${name}')">Use</button>
          <button onclick="hit('helped', '${name}')">Help</button></section>`,
        );
      const agent = await rig.open(`<button onclick="hit('helped', 'main')">Help</button>
        <iframe src="${frame("hidden")}" style="visibility:hidden"></iframe><iframe src="${frame("shown")}"></iframe>`);

      succeeded(await agent.call("browser_wait", { type: "selector", selector: 'button "Use"' }));
      expect(await agent.read({ target: 'region "Card"' })).toContain("Ends in 42");
      expect(succeeded(await agent.call("browser_scan", { target: '"Ends in 42"' })).data.content).toBe("Ends in 42");
      succeeded(await agent.call("browser_screenshot", { target: 'button "Use"' }));
      succeeded(await agent.click('button "Use"'));
      const { error } = await agent.click('button "Help"');
      expect(error.code).toBe("TARGET_AMBIGUOUS");
      succeeded(await agent.click(/@e\d+/.exec(error.details.candidates[1])![0]));

      await rig.site.waitFor("helped");
      expect([rig.site.hits("used"), rig.site.hits("helped")]).toEqual([["shown"], ["shown"]]);
    });
  },
  { links: ["extension"] },
);
