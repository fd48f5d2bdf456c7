import { isCredentialName } from "../../scrubber/credential-names.ts";
import type { HookRecord } from "./hooks.ts";
import type { Inspection } from "./inspection.ts";
import type { Redactor } from "./redactor.ts";
import { locateStack } from "./sources.ts";

/** What hooks and logpoints have recorded, as a caller may see it. */

const CALLERS = 3;

export function recordsOf({ inspector, allows }: Inspection, from?: string): HookRecord[] {
  return inspector.hooks.records.filter(
    (record) => allows(record.documentUrl) && (from ?? record.from) === record.from,
  );
}

/** In a list, as in `setItem("token", …)` or a header's pair, a credential's name is followed by its value. */
function hidePairs(redactor: Redactor, value: unknown): unknown {
  if (Array.isArray(value))
    return value.map((item, index) =>
      index === 1 && namesCredential(value[0]) ? redactor.secret(item) : hidePairs(redactor, item),
    );
  if (typeof value !== "object" || value === null) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, hidePairs(redactor, item)]));
}

function namesCredential(value: unknown): boolean {
  return typeof value === "string" && /^[\w.:@-]{1,100}$/.test(value) && isCredentialName(value);
}

function hideCookies(redactor: Redactor, cookies: unknown, pattern: RegExp): string {
  return String(cookies).replace(pattern, (_pair, name: string = "", value: string) => name + redactor.secret(value));
}

function valuesOf(redactor: Redactor, { call, args, returned }: HookRecord): { args: unknown; returned?: unknown } {
  if (call === "set cookie") return { args: [hideCookies(redactor, args[0], /^([^=;]*=)?([^;]+)/)] };
  if (call === "get cookie") return { args, returned: hideCookies(redactor, returned, /([^=;]*=)?([^;]+)/g) };
  const isSecret = returned && (namesCredential(args[0]) || namesCredential(call));
  return {
    args: redactor.data(hidePairs(redactor, args)),
    returned: isSecret ? redactor.secret(returned) : redactor.data(returned),
  };
}

export function describeRecords(inspection: Inspection, records: HookRecord[]): Promise<object[]> {
  const { redactor } = inspection;
  return Promise.all(
    records.map(async (record) => ({
      from: record.from,
      at: record.at,
      call: record.call,
      ...valuesOf(redactor, record),
      threw: redactor.data(record.threw),
      stack: await locateStack(inspection, record.stack.slice(0, CALLERS)),
    })),
  );
}
