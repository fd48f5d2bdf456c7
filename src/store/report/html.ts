import { escapeUTF8 } from "entities/escape";

/** Markup that is safe to send as it is. */
export class Html {
  readonly source: string;

  constructor(source: string) {
    this.source = source;
  }
}

/** `false` and undefined leave nothing, so that a part can be written `condition && html`…``. */
export type Content = Html | string | number | false | undefined | readonly Content[];

function render(content: Content): string {
  if (content instanceof Html) return content.source;
  if (typeof content === "object") return content.map(render).join("");
  return content === false || content === undefined ? "" : escapeUTF8(String(content).toWellFormed());
}

/** A template in which every value is text unless it came from this function. */
export function html(markup: TemplateStringsArray, ...values: Content[]): Html {
  return new Html(markup.map((part, index) => part + render(values[index])).join(""));
}

/** Words that came from a page are set apart from the report's own. */
export function quoted(text: string | undefined): Content {
  return text ? html` <q>${text}</q>` : undefined;
}
