import { escapeText } from "entities";
import { type Result, shareOf } from "./report.ts";
import type { Unit } from "./rows.ts";
import type { Subject } from "./tools.ts";

const WIDTH = 820;
const MARGIN = 20;
const PLOT = { left: 270, right: 640, top: 84 };
const ROW_HEIGHT = 26;
/** A longer bar is cut off at this share, so that one bad row does not squeeze the rest. */
const LARGEST_SHARE = 2;

const GROUPS: [title: string, Unit, Subject][] = [
  ["Time through the extension", "ms", "pillion"],
  ["Time on the cdp link", "ms", "pillion-cdp"],
  ["Tokens", "tokens", "pillion"],
];

// It has a background of its own, because a site's theme need not be the one that the image is rendered for.
const STYLE = `<style>
  text { font: 13px system-ui, sans-serif; fill: #1f2328 } .head { font-weight: 600; font-size: 15px }
  .note { fill: #59636e } .paper { fill: #fff } .met { fill: #0969da } .missed { fill: #bc4c00 }
  .goal { stroke: #1f2328; stroke-width: 2.5 } .grid { stroke: #d1d9e0 } .peer { stroke: #59636e; stroke-dasharray: 4 3 }
  @media (prefers-color-scheme: dark) {
    text { fill: #f0f6fc } .note { fill: #9198a1 } .paper { fill: #0d1117 } .met { fill: #4493f8 }
    .missed { fill: #f0883e } .goal { stroke: #f0f6fc } .grid { stroke: #3d444d } .peer { stroke: #9198a1 }
  }
</style>`;

const text = (x: number, y: number, words: string, style = "label", anchor = "start") =>
  `<text x="${x}" y="${y}" class="${style}" text-anchor="${anchor}">${escapeText(words)}</text>`;

const upright = (x: number, top: number, bottom: number, style: string) =>
  `<line x1="${x}" x2="${x}" y1="${top}" y2="${bottom}" class="${style}"/>`;

function barsOf(results: Result[], unit: Unit, subject: Subject) {
  return results.flatMap((result) => {
    const [share, goal] = [shareOf(result, unit, subject), result.row.goal[unit]?.[subject]];
    return share !== undefined && goal ? [{ title: result.row.title, share, goal }] : [];
  });
}

/** Pillion's share of the best peer in each row that has a goal, as SVG. */
export function chart(results: Result[]): string {
  const groups = GROUPS.map(([title, unit, subject]) => ({ title, bars: barsOf(results, unit, subject) }));
  const shares = groups.flatMap(({ bars }) => bars.map(({ share }) => share));
  const end = Math.min(LARGEST_SHARE, Math.ceil(Math.max(1, ...shares) * 4) / 4);
  const x = (share: number) => Math.round(PLOT.left + (Math.min(share, end) / end) * (PLOT.right - PLOT.left));

  const rows: string[] = [];
  let y = PLOT.top;
  for (const group of groups) {
    rows.push(text(MARGIN, y + 18, group.title, "head"));
    y += ROW_HEIGHT;
    for (const { title, share, goal } of group.bars) {
      const state = share <= goal ? "met" : "missed";
      const cut = share > end ? `<path d="M${PLOT.right} ${y + 5}l8 8l-8 8z" class="${state}"/>` : "";
      rows.push(
        text(MARGIN, y + 18, title),
        `<rect x="${PLOT.left}" y="${y + 5}" width="${x(share) - PLOT.left}" height="16" class="${state}"/>${cut}`,
        upright(x(goal), y + 2, y + 24, "goal"),
        text(PLOT.right + 46, y + 18, share.toFixed(2), "label", "end"),
        text(PLOT.right + 56, y + 18, `${goal.toFixed(2)} ${state}`, state),
      );
      y += ROW_HEIGHT;
    }
  }

  const ticks = Array.from({ length: end * 4 + 1 }, (_, index) => index / 4).flatMap((share) => [
    upright(x(share), PLOT.top, y + 4, share === 1 ? "peer" : "grid"),
    text(x(share), y + 20, String(share), "note", "middle"),
  ]);
  const title = "Pillion's share of the best peer's figure";
  const height = y + 38;
  return `${[
    `<svg xmlns="http://www.w3.org/2000/svg" width="${WIDTH}" height="${height}" viewBox="0 0 ${WIDTH} ${height}" role="img">`,
    `<title>${title}</title>`,
    STYLE,
    `<rect width="${WIDTH}" height="${height}" rx="8" class="paper"/>`,
    text(MARGIN, 30, title, "head"),
    text(MARGIN, 50, "Shorter is better. The upright mark on each row is its goal.", "note"),
    text(x(1), PLOT.top - 6, "best peer", "note", "middle"),
    text(PLOT.right + 46, PLOT.top - 6, "share", "note", "end"),
    text(PLOT.right + 56, PLOT.top - 6, "goal", "note"),
    ...ticks,
    ...rows,
    "</svg>",
  ].join("\n")}\n`;
}
