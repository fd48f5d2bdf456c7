import { hasOtherMeanings, isCredentialName } from "./credential-names.ts";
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
/** These begin at the sign, which is far rarer than a letter. A view writes a line break in a value as `\n`. */
const ENVIRONMENT_SETTING =
  /(=(?<=(?:^|\\n|[^\w?&#\\])([A-Z][A-Z\d_]{1,63})=))(\\?"[^"\n]{1,256}?\\?"|'[^'\n]{1,256}'|(?:[^\s"'\\]|\\(?![nr"])){4,256})/g;
const ASSIGNED = /([=:](?<=(?:^|\\n|[^\w.\\-])([A-Za-z_][\w.-]{1,63}) ?[=:]) ?(?:\\?["'])?)([^\s"'\\\];,&<>]{6,256})/g;
/** Where a script or a template says where its secret comes from, or that there is none. */
const REFERENCE = /^\\?["']?(?:\$[A-Z{(]|\{\{|[<%‹]|(?:true|false|null|none)\b)/;
/** A call, a property, or the address of a coin. */
const NOT_A_VALUE = /^[$%{]|[([{‹]|^[A-Za-z_]\w*(?:\.[A-Za-z_]\w*)+$|^0x[\da-fA-F]{40}$/;

/** In an environment file, whatever is assigned to such a name is the secret. */
function isSecretVariable(name: string, value: string): boolean {
  return name !== "PWD" && !REFERENCE.test(value) && isCredentialName(name);
}

/** In code and prose, `password: string` and `Auth: OAuth2` are common, so the value must look like a secret too. */
function isSecretSetting(name: string, sign: string, value: string): boolean {
  if (NOT_A_VALUE.test(value) || !isCredentialName(name)) return false;
  const isMixed = /\d/.test(value) && /[A-Za-z]/.test(value) && (sign.startsWith("=") || value.length >= 8);
  return looksRandom(value) || (isMixed && !hasOtherMeanings(name));
}

export function hideInPlainText(text: string): string {
  return text
    .replace(AFTER_SCHEME, (whole, scheme: string, value: string) =>
      /\d/.test(value) || looksRandom(value) || /^auth/i.test(scheme) ? scheme + REDACTED : whole,
    )
    .replace(SELF_DESCRIBING, (token) => (looksRandom(token) ? REDACTED : token))
    .replace(PRIVATE_KEY, `$1${REDACTED}`)
    .replace(ENVIRONMENT_SETTING, (whole, sign: string, name: string, value: string) =>
      isSecretVariable(name, value) ? sign + REDACTED : whole,
    )
    .replace(ASSIGNED, (whole, sign: string, name: string, value: string) =>
      isSecretSetting(name, sign, value) ? sign + REDACTED : whole,
    );
}
