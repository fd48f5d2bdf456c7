import { clip, literally } from "../../primitives/text.ts";
import { columnKey } from "./rows.ts";
import { escapeBraces, placeholder, type Values } from "./template.ts";

/** A shorter value turns up in a page's text by chance. */
const MIN_ECHOED = 3;

/** A field's label as a name: "Email (required)" gives `email`. */
export function nameFromLabel(label: string, fallback: string): string {
  const words =
    label
      .replace(/\(.*?\)/g, " ")
      .toLowerCase()
      .match(/[\p{L}\p{M}\p{N}]+/gu) ?? [];
  return clip(words.slice(0, 4).join("_"), 60).replace("…", "") || fallback;
}

/** The parameters of a draft: one for each value that was entered. */
export class Parameters {
  readonly example: Values = {};
  /** The placeholders of values that went where it is not known whether they are secret. */
  readonly unchecked = new Set<string>();

  /** Returns its placeholder. Two fields that got the same value, as "Name" and "Username" may, stay two parameters. */
  add(label: string, fallback: string, value: string): string {
    const base = nameFromLabel(label, fallback);
    let name = base;
    const isTaken = (): boolean => Object.keys(this.example).some((each) => columnKey(each) === columnKey(name));
    for (let number = 2; isTaken(); number++) name = `${base}_${number}`;
    this.example[name] = value;
    return placeholder(name);
  }

  /** The placeholder of the first parameter whose value stands in the text as whole words. */
  echoedIn(text: string): string | undefined {
    const found = Object.entries(this.example).find(
      ([, value]) => value.length >= MIN_ECHOED && wholeWords([value]).test(text),
    );
    return found && placeholder(found[0]);
  }

  /** Text from the page, with placeholders where it repeats what has been entered. */
  inText(text: string, spell: (value: string) => string = (value) => value, minLength: number = MIN_ECHOED): string {
    const names = new Map(
      Object.entries(this.example)
        .reverse()
        .map(([name, value]) => [spell(value.trim()), name]),
    );
    const values = [...names.keys()].filter((value) => value.length >= minLength && value.length <= 1_000);
    if (values.length === 0) return escapeBraces(text);
    const pieces = text.split(wholeWords(values));
    return pieces
      .map((piece, index) => (index % 2 ? placeholder(names.get(piece) ?? "") : escapeBraces(piece)))
      .join("");
  }

  /** Only the path and the query of an address can take a parameter. */
  inAddress(url: string): string {
    const { origin } = new URL(url);
    if (!url.startsWith(origin)) return url;
    return origin + this.inText(url.slice(origin.length), (value) => encodeURIComponent(value.toWellFormed()));
  }
}

/** `20` stands in "$20" and in "$20.00", but not in "$20.50" or "$120". */
function wholeWords(values: string[]): RegExp {
  const longestFirst = values.toSorted((one, other) => other.length - one.length).map(literally);
  const [before, after] = [String.raw`(?<![\p{L}\p{N}]|\d[.,])`, String.raw`(?![\p{L}\p{N}]|(?<=\d)[.,](?!00\b)\d)`];
  return new RegExp(`${before}(${longestFirst.join("|")})${after}`, "u");
}
