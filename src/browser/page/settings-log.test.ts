import { expect, test } from "vitest";
import { SettingsLog } from "./settings-log.ts";

test("keeps the latest of each switch and every addition in order, and nothing that acts", () => {
  const log = new SettingsLog();
  const methods = [
    ...["Network.enable", "Page.addScriptToEvaluateOnNewDocument", "Emulation.setDeviceMetricsOverride"],
    ...["Network.setCookie", "DOM.setFileInputFiles", "Input.insertText", "Page.navigate", "Network.disable"],
    ...["Page.addScriptToEvaluateOnNewDocument", "Emulation.clearDeviceMetricsOverride"],
  ];
  for (const method of methods) log.note({ method, params: undefined });

  expect(log.commands.map(({ method }) => method)).toEqual([
    "Network.disable",
    "Page.addScriptToEvaluateOnNewDocument",
    "Emulation.clearDeviceMetricsOverride",
    "Page.addScriptToEvaluateOnNewDocument",
  ]);
});
