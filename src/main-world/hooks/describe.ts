const TEXT_LENGTH = 2_000;
const DEPTH = 4;
const VALUES = 60;

/** A bounded copy of values for the record. It runs none of the page's getters or `toJSON`, and consumes no stream. */
export function describe(root: unknown): unknown {
  let left = VALUES;
  const copy = (value: unknown, depth: number): unknown => {
    if (left-- <= 0) return "…";
    if (typeof value === "string") return value.length > TEXT_LENGTH ? `${value.slice(0, TEXT_LENGTH)}…` : value;
    if (typeof value === "function") return copy(Function.prototype.toString.call(value).slice(0, 200), depth);
    if (value === null || typeof value === "boolean" || Number.isFinite(value)) return value;
    if (typeof value !== "object") return String(value);
    const plain = plainForm(value);
    if (typeof plain === "string") return copy(plain, depth);
    if (depth === 0) return "…";
    const keys = Array.isArray(plain)
      ? Array.from({ length: Math.min(plain.length, VALUES) }, (_, index) => String(index))
      : Object.keys(plain).slice(0, VALUES);
    const entries = keys.map((key): [string, unknown] => {
      const property = Object.getOwnPropertyDescriptor(plain, key);
      return [key.slice(0, 100), property?.get ? "(getter)" : copy(property?.value, depth - 1)];
    });
    return Array.isArray(plain) ? entries.map(([, item]) => item) : Object.fromEntries(entries);
  };
  return copy(root, DEPTH);
}

function plainForm(value: object): object | string {
  if (value instanceof Request) return { url: value.url, method: value.method, headers: value.headers };
  if (value instanceof Headers || value instanceof FormData || value instanceof URLSearchParams) {
    const fields: Record<string, unknown> = {};
    value.forEach((item: unknown, name: string) => {
      fields[name] = item;
    });
    return fields;
  }
  if (value instanceof URL || value instanceof Error) return String(value);
  if (value instanceof ArrayBuffer || ArrayBuffer.isView(value)) return `(${value.byteLength} bytes)`;
  const tag = Object.prototype.toString.call(value);
  return tag === "[object Object]" || tag === "[object Array]" ? value : tag;
}
