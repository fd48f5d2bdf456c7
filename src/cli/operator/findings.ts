/** The result of one of the checks that `doctor` and `setup` make. */
export interface Finding {
  check: string;
  ok: boolean;
  detail: string;
  fix?: string;
}

export function passed(check: string, detail: string): Finding {
  return { check, ok: true, detail };
}

export function failed(check: string, detail: string, fix: string): Finding {
  return { check, ok: false, detail, fix };
}

export function describeFindings(findings: Finding[]): string[] {
  return findings.flatMap(({ check, ok, detail, fix }) => [
    `${ok ? "ok  " : "FAIL"} ${check.padEnd(15)} ${detail}`,
    ...(fix ? [`${" ".repeat(21)}Fix: ${fix}`] : []),
  ]);
}
