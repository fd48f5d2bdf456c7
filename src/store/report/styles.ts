/** The kinds of row that the reader can choose to see alone, by their class. */
export const FILTERS = {
  action: "Actions",
  person: "By you",
  refused: "Refused",
  failed: "Failed",
  unknown: "To check",
};

const FILTER_RULES = Object.keys(FILTERS).map(
  (name) => `main:has(#show-${name}:checked) :is(section:not(:has(.${name})), .entry:not(.${name})) { display: none; }`,
);

/** A string rather than a stylesheet file, so that the report renders the same with and without the bundler. */
export const STYLES = `
:root {
  color-scheme: light dark;
  --page: light-dark(#fbfbf9, #16181c);
  --card: light-dark(#ffffff, #1e2127);
  --ink: light-dark(#1e2227, #e5e7eb);
  --faint: light-dark(#626a75, #9ba3ae);
  --line: light-dark(#e0e1de, #32363e);
  --person: light-dark(#1f5fbf, #8ab8ff);
  --refused: light-dark(#8a5a00, #e8bb66);
  --failed: light-dark(#b3362b, #f59a90);
  --unknown: light-dark(#7340b5, #c6a6f5);
  --tone: var(--ink);
}
* { box-sizing: border-box; margin: 0; }
body {
  max-width: 54rem; margin: auto; padding: 2.5rem 1.25rem; background: var(--page); color: var(--ink);
  font: 15px/1.5 system-ui, sans-serif; overflow-wrap: anywhere;
}
h1 { font-size: 1.6rem; line-height: 1.25; margin: .15rem 0 .35rem; }
section { margin-top: 1.25rem; }
h2 { font-size: .95rem; line-height: 1.35; padding: 0 .6rem .4rem; border-bottom: 1px solid var(--line); }
h2 .aside { display: block; font-weight: 400; }
code, pre, kbd { font: .8rem/1.5 ui-monospace, monospace; }
q { font-weight: 600; unicode-bidi: isolate; }
q.record { font-weight: 400; }
kbd {
  padding: .1rem .35rem; border-radius: 5px; white-space: pre-wrap; unicode-bidi: isolate;
  background: color-mix(in srgb, var(--ink) 9%, transparent); box-decoration-break: clone;
}
.given { color: var(--ink); }
.hidden { color: var(--faint); }
.about { display: flex; flex-wrap: wrap; gap: 0 1.25rem; align-items: baseline; }
footer { margin-top: 2rem; padding-top: 1rem; border-top: 1px solid var(--line); }
.aside { color: var(--faint); font-size: .82rem; }
.summary { margin-top: .9rem; white-space: pre-wrap; }
.person { --tone: var(--person); }
.refused, .problem { --tone: var(--refused); }
.failed { --tone: var(--failed); }
.unknown { --tone: var(--unknown); }

.filters { display: grid; grid-template-columns: repeat(6, 1fr); gap: .5rem; margin-top: 1.5rem; }
label, .failure, .problem, pre {
  padding: .6rem .8rem; background: var(--card); border: 1px solid var(--line); border-radius: 8px;
}
label { position: relative; color: var(--faint); font-size: .82rem; }
label input { position: absolute; opacity: 0; }
label b { display: block; font-size: 1.35rem; line-height: 1.3; }
label:has(:enabled) { cursor: pointer; }
label:has(:enabled) b, .problem strong { color: var(--tone); }
label:has(:enabled):hover { border-color: var(--tone); }
label:has(:checked) { border-color: var(--tone); box-shadow: inset 0 -3px var(--tone); }
label:has(:focus-visible) { outline: 2px solid var(--person); outline-offset: 2px; }
${FILTER_RULES.join("\n")}
.problem { margin-top: 1rem; }

ol { list-style: none; padding: 0; }
.entry { display: grid; grid-template-columns: 4.5rem 3.6rem minmax(0, 1fr); padding: 0 .6rem; }
.entry > * { padding: .45rem 0; }
.entry.person { background: color-mix(in srgb, var(--person) 8%, transparent); }
.day { padding: .6rem; color: var(--faint); font-size: .82rem; font-weight: 600; }
time, .actor { color: var(--faint); font-size: .82rem; line-height: 1.4rem; font-variant-numeric: tabular-nums; }
.person .actor { color: var(--person); font-weight: 600; }
.entry > .what { position: relative; padding-left: 1.1rem; border-left: 1px solid var(--line); }
.what::before {
  content: ""; position: absolute; left: -5px; top: .87rem; width: 9px; height: 9px; border-radius: 50%;
  background: var(--dot, var(--page)); box-shadow: inset 0 0 0 1.5px var(--dot, var(--faint));
}
.entry:is(.person, .refused, .failed, .unknown) { --dot: var(--tone); }
.entry.action:not(.refused, .failed, .unknown) { --dot: var(--faint); }
.headline { display: flex; gap: 1rem; justify-content: space-between; align-items: baseline; }
.took, .verdict { white-space: nowrap; }
.verdict {
  margin-left: .3rem; padding: .1rem .55rem; border-radius: 1rem; color: var(--tone); font-size: .78rem;
  font-weight: 600; background: color-mix(in srgb, var(--tone) 13%, transparent);
}
.failure, blockquote, pre, figure { margin: .4rem 0 .15rem; }
.failure { display: grid; gap: .45rem; }
.failure strong { display: block; font-weight: 600; }
.facts { display: grid; grid-template-columns: repeat(auto-fit, minmax(8rem, 1fr)); gap: .5rem; }
.facts div { padding-left: .65rem; border-left: 2px solid var(--line); }
.facts div:last-child { border-color: var(--tone); }
dt { color: var(--faint); font-size: .78rem; }
dd, blockquote, pre { white-space: pre-wrap; unicode-bidi: plaintext; }
blockquote { padding-left: .75rem; border-left: 2px solid var(--dot, var(--line)); }
img { display: block; max-width: 100%; border: 1px solid var(--line); border-radius: 8px; }
figcaption { margin-top: .2rem; color: var(--faint); font-size: .78rem; }

@media (max-width: 34rem) {
  body { padding: 1.25rem .75rem; }
  .filters { grid-template-columns: repeat(3, 1fr); }
  .entry { grid-template-columns: 4.7rem minmax(0, 1fr); grid-template-rows: auto 1fr; align-content: start; }
  .entry > time { padding-bottom: 0; }
  .entry > .actor { grid-area: 2 / 1; padding-top: 0; line-height: 1; }
  .entry > .what { grid-area: 1 / 2 / 3; }
  .took { display: none; }
}
@media print { .entry { break-inside: avoid; } }
`;
