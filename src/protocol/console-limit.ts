/** The browser sends every console message to the debugger, and input waits behind them. So a flood is cut off in the page. */
export const CONSOLE_LIMIT = {
  /** More messages than this from one document or worker, within one period, are a flood. */
  flood: 300,
  periodMs: 1_000,
  /** How many messages of each level then pass in a period, and how much of that allowance can be saved up. */
  perPeriod: 50,
  burst: 200 as number,
  /** How many periods the limit lasts unless it is extended. */
  periods: 3,
} as const;

/** The page logs this, and a count, after each period in which the limit has held messages back. */
export const LEFT_OUT_NOTICE = "The page logs too fast. Messages that Pillion left out:";
