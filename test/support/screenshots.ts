import { PNG } from "pngjs";
import type { Reply } from "./mcp.ts";

export type Colour = [red: number, green: number, blue: number];

export function screenshotOf(reply: Reply): PNG {
  const [image] = reply.images;
  if (!image) throw new Error(`The reply has no screenshot: ${JSON.stringify(reply)}`);
  return PNG.sync.read(image);
}

/** How many pixels have this colour, and where their middle is. */
export function find({ data, width }: PNG, colour: Colour): { count: number; x: number; y: number } {
  let [count, x, y] = [0, 0, 0];
  for (let pixel = 0; pixel < data.length / 4; pixel++) {
    if (data[pixel * 4] !== colour[0] || data[pixel * 4 + 1] !== colour[1] || data[pixel * 4 + 2] !== colour[2])
      continue;
    count++;
    x += pixel % width;
    y += Math.floor(pixel / width);
  }
  return { count, x: Math.round(x / count), y: Math.round(y / count) };
}
