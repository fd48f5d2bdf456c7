import { type Connect, type Entry, refMatching } from "../adapter.ts";

/** One line for each control: its position in the list, which serves as its ref, and its name. */
const LIST_CONTROLS = `(globalThis.controls = [...document.querySelectorAll("input, button")])
  .map((control, index) => index + " " + (control.labels[0] ?? control).textContent.trim() + ";").join("\\n")`;

/** The floor: the least that the protocol needs for the same trusted input, with no checks and no MCP. */
export const rawCdp: Connect = async (browser) => {
  const page = await browser.cdp.attach((await browser.tab("about:blank")).id);
  await page.send("Page.enable");

  const loading = (cause: () => Promise<unknown>) => Promise.all([page.next("Page.loadEventFired"), cause()]);
  const navigate = (url: string) => loading(() => page.send("Page.navigate", { url }));

  async function click(ref: string) {
    const { x, y, width, height } = await page.evaluate(`controls[${ref}].getBoundingClientRect().toJSON()`);
    const at = { x: x + width / 2, y: y + height / 2 };
    await Promise.all([
      page.send("Input.dispatchMouseEvent", { type: "mouseMoved", ...at }),
      page.send("Input.dispatchMouseEvent", { type: "mousePressed", ...at, button: "left", clickCount: 1 }),
      page.send("Input.dispatchMouseEvent", { type: "mouseReleased", ...at, button: "left", clickCount: 1 }),
    ]);
  }

  async function fill({ ref, value }: Entry) {
    await page.evaluate(`controls[${ref}].focus(), controls[${ref}].select()`);
    await page.send("Input.insertText", { text: value });
  }

  return {
    replies: [],
    navigate,
    open: (url) => navigate(url).then(() => page.evaluate(LIST_CONTROLS)),
    ref: (view, _role, name) => refMatching(view, String.raw`(\d+) ${name};`),
    click,
    fill,
    async submit(entries, button) {
      for (const entry of entries) await fill(entry);
      await loading(() => click(button));
      return page.evaluate("document.body.innerText");
    },
    async screenshot() {
      const { data } = await page.send("Page.captureScreenshot", { optimizeForSpeed: true });
      return Buffer.from(data, "base64");
    },
    evaluate: (expression) => page.evaluate(expression),
  };
};
