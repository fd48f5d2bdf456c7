import type { Protocol } from "devtools-protocol";
import { isCredentialName, REDACTED } from "../../scrubber/credential-fields.ts";

type Remote = Protocol.Runtime.RemoteObject;

/** The browser cuts a long string in a preview in the middle, which would leave both ends of a secret. */
function propertyText({ name, type, value = "" }: Protocol.Runtime.PropertyPreview): string {
  if (isCredentialName(name)) return REDACTED;
  if (type !== "string") return value || type;
  return JSON.stringify(value.length >= 100 ? value.replace(/\S*…\S*/, "…") : value);
}

/** A logged value from the preview that came with it, so that the page is asked nothing. */
export function valueText({ type, subtype, value, description, preview }: Remote): string {
  if (!preview || (subtype && subtype !== "array")) return description ?? (type === "undefined" ? type : String(value));
  const isArray = subtype === "array";
  const parts = preview.properties.map((each) => (isArray ? "" : `${each.name}: `) + propertyText(each));
  const inner = [...parts, ...(preview.overflow ? ["…"] : [])].join(", ");
  return isArray ? `[${inner}]` : `{${inner}}`;
}

/** A console call's arguments as the console prints them, format specifiers filled in. */
export function consoleText(args: Remote[]): string {
  const [first = "", ...rest] = args.map(valueText);
  const filled = first.replace(/%([sdifoOc])/g, (specifier, letter: string) => {
    const value = rest.shift();
    return value === undefined ? specifier : letter === "c" ? "" : value;
  });
  return [filled, ...rest].join(" ");
}
