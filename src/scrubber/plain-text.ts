import { isCredentialName } from "./credential-names.ts";
import { REDACTED } from "./placeholder.ts";
import { looksRandom } from "./value-kinds.ts";

/** Credentials that running text gives away by their form, as in a log line or a settings file. */

const AFTER_SCHEME = /\b((?:[Bb]earer|[Aa]uthorization"?: ?"?(?:Basic|[Tt]oken)) +)([\w.~+/-]{6,}=*)/g;
const SELF_DESCRIBING = new RegExp(
  [
    String.raw`\beyJ[\w-]{8,}\.[\w-]{2,}\.[\w-]*`,
    String.raw`\b(?:gh[pousr]_|github_pat_|glpat-|npm_|xox[abpr]-|[sr]k_(?:live|test)_|sk-|AIza)[\w-]{20,}`,
  ].join("|"),
  "g",
);
const PRIVATE_KEY = /(-----BEGIN [A-Z ]{0,20}PRIVATE KEY-----)(?:[A-Za-z\d+/=\s]|\\[rn]){20,}/g;
/** It begins at the sign, which is far rarer than a letter. A view writes a line break in a value as `\n`. */
const ASSIGNED = /([=:](?<=(?:^|\\n|[^\w.\\-])([A-Za-z_][\w.-]{1,63}) ?[=:]) ?(?:\\?["'])?)([^\s"'\\\];,&<>]{4,256})/g;
/** The name of a variable or a call, where a program or a template says where its secret comes from. */
const REFERENCE = /^[$%{(‹]|[([{]|^[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+$|^(?:true|false|null|none)$/i;

function isSecretSetting(name: string, sign: string, value: string): boolean {
  if (REFERENCE.test(value) || value.includes(REDACTED)) return false;
  // In code and prose, `password: string` is common. In an environment file, whatever is assigned is the secret.
  const isEnvironment = sign.startsWith("=") && name === name.toUpperCase();
  const isGenerated = (value.length >= 6 && /\d/.test(value) && /[A-Za-z]/.test(value)) || looksRandom(value);
  return (isEnvironment || isGenerated) && isCredentialName(name);
}

export function hideInPlainText(text: string): string {
  return text
    .replace(AFTER_SCHEME, (whole, scheme: string, value: string) =>
      /\d/.test(value) || looksRandom(value) || /^auth/i.test(scheme) ? scheme + REDACTED : whole,
    )
    .replace(SELF_DESCRIBING, (token) => (looksRandom(token) ? REDACTED : token))
    .replace(PRIVATE_KEY, `$1${REDACTED}`)
    .replace(ASSIGNED, (whole, sign: string, name: string, value: string) =>
      isSecretSetting(name, sign, value) ? sign + REDACTED : whole,
    );
}
