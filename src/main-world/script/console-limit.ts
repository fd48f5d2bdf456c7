import { CONSOLE_LIMIT, LEFT_OUT_NOTICE } from "../../protocol/console-limit.ts";

/**
 * Runs in a page or worker that floods its console. Each method becomes a getter that hands out the real function while
 * there is allowance, and else one that does nothing, so a message that passes still names the line that logged it.
 * Running this again extends the limit, which otherwise ends by itself: nothing is left once the debugger has gone.
 */

const METHODS = ["log", "debug", "info", "warn", "error", "dir", "table", "trace"] as const;
const EXTEND = Symbol.for("pillion.extendConsoleLimit");

function limitConsole(): void {
  const { warn } = console;
  let leftOut = 0;
  let periodsLeft: number = CONSOLE_LIMIT.periods;
  // The page may keep this function, so it logs again once the limit has ended.
  const standInFor =
    (real: unknown) =>
    (...args: unknown[]): unknown =>
      periodsLeft > 0 || typeof real !== "function" ? void leftOut++ : Reflect.apply(real, console, args);
  // Each method has an allowance of its own, so that chatter drives out no error.
  const methods = METHODS.map((name) => ({ name, value: console[name] as unknown, allowance: CONSOLE_LIMIT.burst }));
  for (const method of methods) {
    Object.defineProperty(console, method.name, {
      configurable: true,
      get() {
        if (method.allowance < 1) return standInFor(method.value);
        method.allowance--;
        return method.value;
      },
      set(value) {
        method.value = value;
      },
    });
  }
  const extend = (): void => {
    periodsLeft = CONSOLE_LIMIT.periods;
  };
  Object.defineProperty(console, EXTEND, { configurable: true, value: extend });
  const timer = setInterval(() => {
    if (leftOut > 0) warn(`${LEFT_OUT_NOTICE} ${leftOut}`);
    leftOut = 0;
    for (const method of methods)
      method.allowance = Math.min(CONSOLE_LIMIT.burst, method.allowance + CONSOLE_LIMIT.perPeriod);
    if (--periodsLeft > 0) return;
    clearInterval(timer);
    Reflect.deleteProperty(console, EXTEND);
    for (const { name, value } of methods) Object.defineProperty(console, name, { value, writable: true });
  }, CONSOLE_LIMIT.periodMs);
}

const extendLimit: unknown = Reflect.get(console, EXTEND);
if (typeof extendLimit === "function") extendLimit();
else limitConsole();
