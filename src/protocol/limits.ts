// The reference page is generated from these tables, and takes each figure's meaning from the comment above it.

/** The bounds that a caller can meet. */
export const LIMITS = {
  /** The longest `timeout_ms`, as MCP clients give up at 60 s. */
  timeoutMs: 50_000,
  /** In the `steps` of one call. */
  steps: 200,
  /** Commands in a `batch`. */
  commands: 50,
  /** Conditions in one `expect` or `until`. */
  conditions: 16,
  /** Entries in `depends_on`, and in each `ignore_…` list of a wait. */
  regions: 16,
  /** Code points in a target, or in the text or address that a wait is for. */
  targetLength: 1_024,
  /** Code points in a condition's `attribute`. */
  attributeLength: 256,
  /** Characters in a key or name, such as `idempotency_key`, `secret` or `task_id`. */
  labelLength: 200,
  /** Characters in `value` or `equals`. */
  valueLength: 1_000_000,
  /** Characters that one `type` enters; `fill` takes more. */
  typedLength: 2_000,
  /** Characters of `copied` in a reply. The session's clipboard holds all of them. */
  copiedChars: 50_000,
  /** The largest `max_chars`, and the most that a scan reads of a page. What is cut says so. */
  viewChars: 5_000_000,
  /** Characters of HTML in one block, such as a paragraph or a numbered list, that a scan turns into Markdown. */
  markdownSource: 1_500_000,
  /** Pixels on the longer side of a returned screenshot. A larger one is scaled down, so that no client has to. */
  pictureSide: 1_568,
  /** Pixels on its shorter side. */
  pictureShortSide: 768,
  /** Pixels in all of it. */
  picturePixels: 1_150_000,
  /** Bytes in a returned screenshot. A larger one is sent as a JPEG. */
  pictureBytes: 700_000,
  /** Pixels on a side of a saved screenshot. A larger one is cut, with a warning. */
  savedPictureSide: 32_000,
  /** Pixels in a saved screenshot. A larger one is cut, with a warning. */
  savedPicturePixels: 50_000_000,
  /** A tab's latest screenshots that can be clicked on. An older one is refused as expired. */
  captures: 8,
  /** In the `path` of a drag. */
  pathPoints: 200,
  /** Files in one upload. */
  uploadFiles: 20,
  /** Bytes in all the files of one upload. */
  uploadBytes: 512 * 1024 * 1024,
  /** Bytes in a PDF or another file that is read as text or pictured. A download has no limit. */
  readFileBytes: 64 * 1024 * 1024,
  /** Bytes of memory for opening a PDF. */
  pdfMemoryBytes: 384 * 1024 * 1024,
  /** Bytes of a file that `browser_files` returns as `content`. A larger one is fetched by its `url`. */
  inlineFileBytes: 4 * 1024 * 1024,
  /** Characters in a file's path. */
  pathLength: 4_096,
  /** The length of one request's JSON. A character beyond ASCII counts as one byte. */
  requestBytes: 8 * 1024 * 1024,
  /** Levels of nesting in a request or a `command`. */
  requestDepth: 32,
  /** Values, such as list items and fields, in a request or a `command`. */
  requestValues: 20_000,
  /** The oldest version of Chrome, Edge or Chromium that has all the CDP fields in use. */
  oldestBrowser: 139,
  /** Attempts at one pairing code. */
  pairingAttempts: 3,
  /** Sessions in one daemon. */
  sessions: 64,
  /** Sessions that share the rows of one flow. */
  flowSessions: 16,
  /** Pending and running jobs in one session. */
  jobs: 32,
  /** Things the person did that are kept for the next sync. After more, `history_complete` is false. */
  activity: 50,
  /** Characters in `script` or `command`. */
  scriptLength: 1_000_000,
  /** Bytes in a run's note, its data included. */
  noteBytes: 64 * 1024,
  /** The largest `limit` of a list, and the most options in `values`. */
  listItems: 1_000,
  /** The latest entries of each kind in a tab's log. After more, it reports a `gap`. */
  logEntries: 1_000,
  /** Characters of a log entry. A longer one ends in an ellipsis. */
  logText: 2_000,
} as const;

/** What is kept for diffs and cursors. */
export const SNAPSHOTS = {
  /** How long one is kept. */
  ms: 5 * 60_000,
  /** Snapshots of one tab. */
  perOwner: 8,
  /** Snapshots in all. */
  total: 64,
  /** Characters in all of them. */
  chars: 12_000_000,
} as const;

/** What js-reverse keeps for a tab, and how much of it a reply shows unasked. */
export const REVERSE = {
  /** Scripts. Those that no longer run, and evaluated ones, go first. */
  scripts: 5_000,
  /** The latest requests. */
  requests: 1_000,
  /** The latest frames of each WebSocket. */
  frames: 1_000,
  /** Characters kept of a frame; `length` then gives the whole. */
  frameChars: 20_000,
  /** Characters of a body that is kept through a navigation, and the largest `max_chars`. */
  bodyChars: 1_000_000,
  /** Characters in all requests, and again in all records, before the oldest go. */
  keptBytes: 50_000_000,
  /** Bytes in a source map. A larger one is not used, with a warning. */
  sourceMapBytes: 64_000_000,
  /** Hooks. One more is refused. */
  hooks: 32,
  /** Calls that a hook records without `limit`; it then says `full`. */
  hookCalls: 200,
  /** The latest records of hooks and logpoints. */
  records: 5_000,
  /** Breakpoints. One more is refused. */
  breakpoints: 100,
  /** Frames shown of a stack. */
  stackFrames: 20,
  /** Variables shown of a scope, and properties of an object. */
  variables: 40,
  /** Characters in a query, an expression or any other text. A longer one is refused. */
  queryLength: 10_000,
  /** Entries in a list without `limit`. */
  listed: 30,
  /** Characters of a source or body without `max_chars`. */
  pieceChars: 4_000,
} as const;

export const DEFAULTS = {
  /** A call's `timeout_ms`. */
  timeoutMs: 30_000,
  /** How long a target may take to become ready, and a read-only script to run. */
  readyTimeoutMs: 5_000,
  /** The `max_chars` of a view or a scan. */
  viewChars: 12_000,
  /** Characters of `changes` in an action's reply. */
  changesChars: 3_000,
  /** The `max_chars` of a script's result. */
  scriptChars: 20_000,
  /** A wait's `quiet_ms`. */
  quietMs: 500,
  /** The `limit` of `browser_logs`. */
  logEntries: 50,
  /** The loopback port that the extension connects to. */
  extensionPort: 17_455,
  /** The loopback port of `pillion mcp --http`. */
  httpPort: 17_456,
} as const;

export const DURATIONS = {
  /** How long the person keeps control after their last input. */
  recentInputMs: 650,
  /** The pause in the person's scrolling that the agent's pointer waits for. */
  scrollPauseMs: 250,
  /** How long a reply waits for requests that its action started. */
  requestsMs: 1_000,
  /** How long an editor may take to show the text that it was given. */
  lateCommitMs: 1_200,
  /** How long a navigation's reply waits for an application that is still starting. */
  startupMs: 12_000,
  /** How long it waits for one that fetches nothing. */
  idleStartupMs: 3_000,
  /** How long a reply waits for requests with `network_observation`. */
  observeNetworkMs: 5_000,
  /** How long a PDF may take to open. A scan ends after half of it, and says at which page. */
  pdfMs: 15_000,
  /** How long a job may run without `timeout_ms`. */
  jobMs: 30 * 60_000,
  /** How long a flow may run, or be recorded. */
  flowMs: 7 * 24 * 60 * 60_000,
  /** How long a flow waits for a browser that has gone to come back. */
  flowReconnectMs: 60_000,
  /** How long a session may be idle before it is stopped. */
  idleMs: 10 * 60_000,
  /** How long the daemon stays after its last session and client. */
  daemonIdleMs: 10 * 60_000,
  /** How long the person's Stop refuses new sessions in a browser without the extension. */
  stopCooldownMs: 2 * 60_000,
  /** How long a screenshot can be clicked on. */
  captureMs: 10 * 60_000,
  /** How long one call waits for the answer to a card, at most. A flow's calls have minutes, and then wait again. */
  approvalWaitMs: 45_000,
  /** How long the person's yes waits for the action that it is for. */
  approvedMs: 10 * 60_000,
  /** How long the same action is refused without a new card, once the person has declined it. */
  declinedMs: 60_000,
  /** How long an adoption or close token lasts. */
  tokenMs: 60_000,
  /** How long the extension keeps a tab managed without word from the daemon. */
  leaseMs: 10 * 60_000,
  /** How often a `cdp` endpoint is sent a message, so that it does not close an idle connection. */
  keepAliveMs: 20_000,
  /** How long a `url` from `browser_files` works. */
  fileLinkMs: 10 * 60_000,
  /** How long a pairing code lasts, and `pillion setup` waits for a browser. */
  pairingCodeMs: 5 * 60_000,
  /** How long a pause lasts without a debugger call. */
  pauseMs: 60_000,
  /** How long after an action an adopted tab may leave its origin. */
  permitMs: 5_000,
};
