/** Commands of which only the latest counts, each with the commands that undo it. */
const SWITCHES = [
  /^(\w+)\.(?:enable|disable)$/,
  /^(Emulation)\.(?:set|clear)(DeviceMetrics|TouchEmulation|UserAgent|EmulatedMedia)/,
  /^(Page\.setBypassCSP|Target\.setAutoAttach|Network\.set(?:CacheDisabled|BypassServiceWorker))$/,
  /^(Debugger\.set(?:PauseOnExceptions|AsyncCallStackDepth|SkipAllPauses|BlackboxPatterns|BreakpointsActive))$/,
];

/** Commands that all count. Repeated in their order, they give the ids that they gave before. */
const ADDITIONS =
  /^(?:Page\.(?:add|remove)ScriptToEvaluateOnNewDocument|Runtime\.(?:add|remove)Binding|Debugger\.(?:setBreakpointByUrl|removeBreakpoint)|DOMDebugger\.(?:set|remove)(?:XHR|EventListener)Breakpoint)$/;

export interface Command {
  method: string;
  params: object | undefined;
}

/** What a tab's debugger has been told to keep doing. The browser forgets all of it when it detaches the debugger. */
export class SettingsLog {
  readonly #commands = new Map<string | number, Command>();

  /** Returns whether the command is a setting. */
  note(command: Command): boolean {
    if (!/\.(?:enable|disable|set|clear|add|remove)/.test(command.method)) return false;
    const subject = SWITCHES.map((pattern) => pattern.exec(command.method)?.slice(1).join()).find(Boolean);
    const key = subject ?? (ADDITIONS.test(command.method) ? this.#commands.size : undefined);
    if (key !== undefined) this.#commands.set(key, command);
    return key !== undefined;
  }

  get commands(): Command[] {
    return [...this.#commands.values()];
  }
}
