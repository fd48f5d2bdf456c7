import { Mutex } from "async-mutex";
import { Deadline, ignore } from "../../browser/deadline.ts";
import type { Tab } from "../../browser/tab/tab.ts";
import { PillionError } from "../../contract/errors.ts";
import type { Metrics } from "../../contract/kernel.ts";
import { LIMITS } from "../../contract/limits.ts";
import type { TaskTab } from "../tabs/task-tab.ts";
import { mainDocument } from "../targets.ts";

export interface Picture {
  /** Base64. */
  data: string;
  width: number;
  height: number;
}

const POSE_MS = 2_000;

const sittings = new WeakMap<Tab, Mutex>();

/** The person may be typing a password or a code, so nothing looks at the tab's pixels or runs in it meanwhile. */
export function requireNoHelp({ control }: TaskTab): void {
  if (control.help !== undefined)
    throw new PillionError("USER_ACTIVE", "The person is answering a help request.", { reason: "held" });
}

/** A picture of the viewport, without Pillion's own marks and with sensitive fields masked. */
export async function screenshot(task: TaskTab, format: "png" | "jpeg", deadline: Deadline): Promise<Picture> {
  requireNoHelp(task);
  const tab = await task.usable(deadline);
  const main = await mainDocument(task, tab, deadline);
  // One picture's end would lift the masks of another.
  const sitting = sittings.get(tab) ?? new Mutex();
  sittings.set(tab, sitting);
  const taken = sitting.runExclusive(async () => {
    const { documents } = tab.frames;
    try {
      const frames = documents.filter((document) => document !== main);
      const posed = frames.map((document) =>
        Deadline.within(POSE_MS, (brief) => document.call("pose", true, brief)).catch((error: unknown) =>
          document.gone ? undefined : Promise.reject(error),
        ),
      );
      const [metrics] = await Promise.all([main.call("pose", true, deadline), tab.foreground.wake(), ...posed]);
      const { width, height, clip } = framing(metrics);
      const { data } = await main.ask(
        () => tab.root.send("Page.captureScreenshot", { format, optimizeForSpeed: true, ...(clip && { clip }) }),
        deadline,
      );
      return { data, width, height };
    } finally {
      for (const document of documents) document.tell("pose", false);
      if (task.control.turn.obstacle()) tab.foreground.rest();
    }
  });
  taken.catch(ignore);
  return deadline.race(taken);
}

function framing({ viewport, pixelRatio }: Metrics): {
  width: number;
  height: number;
  clip?: Metrics["viewport"] & { scale: number };
} {
  const scale = Math.min(1, LIMITS.pictureSide / (Math.max(viewport.width, viewport.height) * pixelRatio));
  const size = {
    width: Math.round(viewport.width * pixelRatio * scale),
    height: Math.round(viewport.height * pixelRatio * scale),
  };
  return scale < 1 ? { ...size, clip: { ...viewport, scale } } : size;
}
