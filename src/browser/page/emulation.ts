import devices from "built:devices";
import { nearMatch } from "../../primitives/near-match.ts";
import { invalid } from "../../protocol/errors.ts";
import type { Page } from "./page.ts";

export interface Emulation {
  device?: string | undefined;
  width?: number | undefined;
  height?: number | undefined;
  pixel_ratio?: number | undefined;
  color_scheme?: "light" | "dark" | undefined;
}

const DEVICES = new Map(Object.entries(devices).map(([name, device]) => [name.toLowerCase(), device]));

/** Makes a tab imitate a device or a size. What is not given goes back to the browser's own, as it does on release. */
export async function emulate(
  { root }: Page,
  { device: name, width, height, pixel_ratio, color_scheme }: Emulation,
): Promise<void> {
  const device = name === undefined ? undefined : DEVICES.get(name.toLowerCase());
  if (name !== undefined && !device) {
    throw invalid(
      "device",
      `No device has this name. Try "${nearMatch(name, [...DEVICES.keys()]) ?? "iphone 15"}", or give width and height.`,
    );
  }
  const { viewport } = device ?? {};
  const metrics = {
    width: width ?? viewport?.width ?? 0,
    height: height ?? viewport?.height ?? 0,
    deviceScaleFactor: pixel_ratio ?? viewport?.deviceScaleFactor ?? 0,
    mobile: viewport?.isMobile ?? false,
  };
  await Promise.all([
    Object.values(metrics).some(Boolean)
      ? root.send("Emulation.setDeviceMetricsOverride", metrics)
      : root.send("Emulation.clearDeviceMetricsOverride"),
    root.send("Emulation.setTouchEmulationEnabled", { enabled: viewport?.hasTouch ?? false }),
    root.send("Emulation.setUserAgentOverride", { userAgent: device?.userAgent ?? "" }),
    root.send("Emulation.setEmulatedMedia", {
      features: [{ name: "prefers-color-scheme", value: color_scheme ?? "" }],
    }),
  ]);
}
