/** Every bound that a caller can meet. The reference page is generated from this table. */
export const LIMITS = {
  timeoutMs: 50_000,
  steps: 50,
  conditions: 16,
  regions: 16,
  targetLength: 1_024,
  attributeLength: 256,
  valueLength: 1_000_000,
  typedLength: 2_000,
  viewChars: 5_000_000,
  /** Characters of visible HTML that a scan turns into Markdown. */
  markdownSource: 1_500_000,
  pictureSide: 2_000,
  savedPictureSide: 32_000,
  savedPicturePixels: 50_000_000,
  captures: 8,
  uploadFiles: 20,
  uploadBytes: 512 * 1024 * 1024,
  pathLength: 4_096,
  requestBytes: 8 * 1024 * 1024,
  requestDepth: 32,
  sessions: 64,
  activity: 50,
  scriptLength: 1_000_000,
  listItems: 1_000,
  logEntries: 1_000,
  logText: 2_000,
} as const;

/** How long snapshots are kept, how many for a tab and in all, and how much text. */
export const SNAPSHOTS = { ms: 5 * 60_000, perOwner: 8, total: 64, chars: 12_000_000 } as const;

/** What js-reverse keeps for a tab, and how much of it a reply shows unasked. */
export const REVERSE = {
  scripts: 5_000,
  requests: 1_000,
  frames: 1_000,
  frameChars: 20_000,
  bodyChars: 1_000_000,
  keptBytes: 50_000_000,
  sourceMapBytes: 64_000_000,
  hooks: 32,
  hookCalls: 200,
  records: 5_000,
  breakpoints: 100,
  stackFrames: 20,
  variables: 40,
  queryLength: 10_000,
  listed: 30,
  pieceChars: 4_000,
} as const;

export const DEFAULTS = {
  timeoutMs: 30_000,
  readyTimeoutMs: 5_000,
  viewChars: 12_000,
  changesChars: 1_500,
  scriptChars: 20_000,
  quietMs: 500,
  logEntries: 50,
  extensionPort: 17_455,
} as const;

export const DURATIONS = {
  /** How long the person keeps control after their last input. */
  recentInputMs: 650,
  /** The pause in the person's scrolling that the agent's pointer waits for. */
  scrollPauseMs: 250,
  /** How long a reply waits for requests that its action started. */
  requestsMs: 1_000,
  /** How long it waits for them with `network_observation`. */
  observeNetworkMs: 5_000,
  jobMs: 30 * 60_000,
  idleMs: 10 * 60_000,
  daemonIdleMs: 10 * 60_000,
  stopBarMs: 2 * 60_000,
  captureMs: 2 * 60_000,
  tokenMs: 60_000,
  leaseMs: 10 * 60_000,
  /** How long a pause lasts without a debugger call. */
  pauseMs: 60_000,
  permitMs: 5_000,
};
