import { expect, test } from "vitest";
import { RepeatedSource } from "./relay-savings.ts";

test("a repeated source crosses the socket once, and every command arrives whole", () => {
  const [daemon, extension] = [new RepeatedSource(), new RepeatedSource()];
  const method = "Page.addScriptToEvaluateOnNewDocument";
  const isolated = (source: string) => ({ source, worldName: "w" });
  const commands = [
    isolated("kernel"),
    { source: "bridge" },
    isolated("kernel"),
    isolated("other"),
    isolated("kernel"),
  ];

  const sent = commands.map((params) => JSON.parse(JSON.stringify(daemon.leaveOut(method, params))));

  expect(sent.map(({ source }) => source)).toEqual(["kernel", "bridge", undefined, "other", "kernel"]);
  expect(sent.map((params) => extension.putBack(method, params))).toEqual(commands);
});
