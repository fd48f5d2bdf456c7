import { expect, test } from "vitest";
import { type Agent, COSTLY_LINKS, eachLink, nodeIn, succeeded, until } from "../support/index.ts";
import type { Fields } from "../support/json.ts";
import { widgetPage } from "../support/widgets.ts";

const MIXED = "日本語 שלום 👩‍👩‍👧 done";
/** The first run installs and bundles the libraries. */
const FIRST_RUN = { timeout: 180_000 };

eachLink(
  (rig) => {
    /** Opens an app. Its nodes are then named as the view names them, never by selector. */
    async function open(app: string) {
      const agent = await rig.open(await widgetPage(rig.site, app));
      const ref = (role: string, name?: string | RegExp) =>
        until(async () => nodeIn(await agent.read(), role, name).ref, 5_000);
      const attempt = async (action: string, role: string, name: string | RegExp, fields?: Fields) =>
        agent.act({ action, target: await ref(role, name), ...fields });
      const on = async (...args: Parameters<typeof attempt>) => succeeded(await attempt(...args)).data;
      const state = async () => {
        const saves = rig.site.hits("state").length;
        await on("click", "button", "Save");
        return rig.site.waitFor("state", saves + 1);
      };
      return { agent, ref, attempt, on, state };
    }

    test("react: controlled fields and a menu", FIRST_RUN, async () => {
      const { on, attempt, state } = await open("react");
      await on("fill", "textbox", "Name", { value: MIXED });
      expect(await on("fill", "textbox", "Shout", { value: "ab" })).toMatchObject({ reformatted: "AB" });
      const rejected = await attempt("fill", "textbox", "Digits", { value: "seven" });
      expect(rejected.error?.details).toMatchObject({ reason: "value_not_kept", actual: "7" });
      await on("fill", "date", "Day", { value: "2026-12-31" });
      await on("select", "combobox", "Size", { value: "Large" });
      await on("check", "checkbox", "Agree");
      await on("click", "button", "Menu");
      await on("click", "button", "Rename");
      expect(await state()).toEqual({
        name: MIXED,
        code: "AB",
        digits: "7",
        day: "2026-12-31",
        size: "l",
        agreed: true,
        picked: "rename",
      });
    });

    test.for(["vue2", "vue3"])("%s: bound fields, and a menu that stays open", FIRST_RUN, async (app) => {
      const { on, state } = await open(app);
      await on("fill", "textbox", "Name", { value: MIXED });
      await on("select", "combobox", "Size", { value: "Large" });
      await on("check", "checkbox", "Agree");
      await on("click", "button", "Menu");
      await on("click", "button", "Rename");
      expect(await state()).toEqual({ name: MIXED, size: "l", agreed: true, open: false, picked: "rename" });
    });

    test("@mui/material", FIRST_RUN, async () => {
      const { on, state } = await open("mui");
      await on("fill", "textbox", "Name", { value: "Ada" });
      await on("select", "combobox", /^Size/, { value: "Large" });
      await on("select", "combobox", /^Toppings/, { values: ["Olives", "Basil"] });
      await on("select", "combobox", "City", { value: "Osaka" });
      await on("check", "checkbox", "Agree");
      await on("check", "switch", "Alerts");
      await on("fill", "slider", "Volume", { value: "70" });
      expect(await state()).toEqual({
        name: "Ada",
        size: "large",
        toppings: ["olives", "basil"],
        city: "Osaka",
        agreed: true,
        alerts: true,
        volume: 70,
      });
    });

    test("react-select: plain, unsearchable, multiple and loaded by search", FIRST_RUN, async () => {
      const { on, state } = await open("react-select");
      await on("select", "combobox", "Flavour", { value: "Mint" });
      await on("select", "combobox", "Size", { value: "Large" });
      await on("select", "combobox", "Toppings", { values: ["Nuts", "Cherry"] });
      await on("select", "combobox", "City", { value: "São Paulo" });
      expect(await state()).toEqual({
        flavour: ["mint"],
        size: ["large"],
        toppings: ["nuts", "cherry"],
        city: ["são paulo"],
      });
    });

    test.for(["lexical", "prosemirror"])("%s: text goes in once, and fill never sends", FIRST_RUN, async (app) => {
      const { on, state } = await open(app);
      await on("fill", "textbox", "Message", { value: `${MIXED}\nsecond line` });
      await on("type", "textbox", "Message", { value: " é!" });
      expect(await state()).toEqual({ sent: 0, text: `${MIXED}\nsecond line é!` });
      const long = Array.from({ length: 120 }, (_, index) => (index % 7 === 3 ? "" : `  <i>${index}`)).join("\n");
      await on("fill", "textbox", "Message", { value: long });
      // The page of Lexical reports no blank lines.
      expect(await state()).toEqual({ sent: 0, text: app === "lexical" ? long.replace(/\n+/g, "\n") : long });
      await on("fill", "textbox", "Message", { value: "", as_seen: false });
      expect(await state()).toEqual({ sent: 0, text: "" });
      await on("fill", "textbox", "Message", { value: "Bye" });
      await on("press", "textbox", "Message", { key: "Enter" });
      expect(await state()).toEqual({ sent: 1, text: "Bye" });
    });

    test("monaco-editor", FIRST_RUN, async () => {
      const { on, state } = await open("monaco");
      const code = `if (a) {\n  say("${MIXED}");\n}`;
      await on("fill", "textbox", /^Code/, { value: code });
      await on("type", "textbox", /^Code/, { value: " // end" });
      expect(await state()).toEqual({ text: `${code} // end` });
      await on("fill", "textbox", /^Code/, { value: "" });
      expect(await state()).toEqual({ text: "" });
    });

    test("flatpickr: by its calendar and by text", FIRST_RUN, async () => {
      const { on, attempt, state } = await open("flatpickr");
      const refused = await attempt("fill", "textbox", "Arrival", { value: "2026-01-01", timeout_ms: 300 });
      expect(refused.error?.details.reason).toBe("readonly");
      await on("click", "textbox", "Arrival");
      await on("click", "clickable", "March 18, 2026");
      await on("fill", "textbox", "Departure", { value: "2026-04-02" });
      await on("press", "textbox", "Departure", { key: "Enter" });
      expect(await state()).toEqual(["2026-03-18", "2026-04-02"]);
    });

    test("imask", FIRST_RUN, async () => {
      const { on, state } = await open("imask");
      expect(await on("fill", "textbox", "Phone", { value: "5551234567" })).toMatchObject({
        reformatted: "+1 (555) 123-4567",
      });
      expect(await on("type", "textbox", "Day", { value: "31122026" })).toMatchObject({ reformatted: "31/12/2026" });
      expect(await on("fill", "textbox", "Amount", { value: "1234.5" })).toMatchObject({ reformatted: "1,234.5" });
      expect(await state()).toEqual({ phone: "5551234567", day: "31122026", amount: "1234.5" });
    });

    test("shoelace", FIRST_RUN, async () => {
      const { on, state } = await open("shoelace");
      await on("fill", "textbox", "Name", { value: "Ada" });
      await on("select", "combobox", "Size", { value: "Large" });
      await on("check", "checkbox", "Agree");
      await on("check", "switch", "Alerts");
      await on("check", "radio", "Second");
      expect(await state()).toEqual({ name: "Ada", size: "l", agreed: true, alerts: true, post: "2" });
    });

    test("govuk-frontend: a conditional reveal and an exclusive box", FIRST_RUN, async () => {
      const { on, state } = await open("govuk");
      await on("check", "radio", "Email");
      await on("fill", "textbox", "Address", { value: "ada@example.com" });
      await on("check", "checkbox", "Nowhere");
      expect(await state()).toEqual([
        ["contact", "Email"],
        ["address", "ada@example.com"],
        ["travel", "Nowhere"],
      ]);
    });

    test("sortablejs: with the browser's drag and drop, and with the pointer", FIRST_RUN, async () => {
      const { on, ref, state } = await open("sortable");
      await on("drag", "clickable", "Apple", { to: await ref("clickable", "Cherry") });
      await on("drag", "clickable", "Douglas", { to: await ref("clickable", "Beech") });
      expect(await state()).toEqual({
        native: ["Banana", "Cherry", "Apple", "Damson"],
        pointer: ["Ash", "Douglas", "Beech", "Cedar"],
      });
    });

    const gridOf = (agent: Agent) => agent.refs("scrollable")[0];

    test("ag-grid: a record among 5,000 is found and ticked in three calls", FIRST_RUN, async () => {
      const { agent, state } = await open("ag-grid");
      await until(async () => (await agent.read()).includes("Order 1]|"));
      const search = succeeded(
        await agent.act({ action: "scroll", target: gridOf(agent), until_text: "Order 4321", timeout_ms: 50_000 }),
      );
      expect(search.data.found).toBe(true);
      const row = agent.view.split("\n").find((line) => line.includes("Order 4321")) ?? "";
      succeeded(await agent.act({ action: "check", target: nodeIn(row, "checkbox").ref }));
      expect(await state()).toEqual(["Order 4321"]);
    });

    test("ag-grid: every row is collected once, in order", FIRST_RUN, async () => {
      const { agent } = await open("ag-grid");
      await until(async () => (await agent.read()).includes("Order 1]|"));
      const fields = {
        action: "scroll",
        target: gridOf(agent),
        collect: true,
        max_chars: 1_000_000,
        timeout_ms: 50_000,
      };
      let text = "";
      for (let more = true; more; ) {
        const { data } = succeeded(await agent.act(fields));
        text += `${data.view}\n`;
        more = data.stopped !== undefined;
      }
      const rows = Array.from({ length: 5_000 }, (_, index) => `Order ${index + 1}|${(index * 37) % 1_000}`);
      expect(text.replace(/\[@e\d+ gridcell ([^;\]]*)\]/g, "$1").match(/Order \d+\|\d+/g)).toEqual(rows);
    });
  },
  { links: COSTLY_LINKS },
);
