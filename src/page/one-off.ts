import type { OneOffRead, OneOffReply } from "../contract/relay.ts";
import { answer } from "./answer.ts";
import { isTextField } from "./dom/roles.ts";
import { isSensitive } from "./dom/sensitive.ts";
import { read } from "./read/reader.ts";

/** The entry point for reading a tab that is not managed. It adds no listener, observer or node. */

function pillionRead(request: OneOffRead): Promise<string> {
  Reflect.deleteProperty(globalThis, "pillionRead");
  return answer((): OneOffReply<unknown> => {
    const fields = [...document.querySelectorAll("input,textarea")].filter(isTextField);
    const sensitive = fields.filter((field) => field.value && isSensitive(field)).map(({ value }) => value);
    return { url: location.href, sensitive, result: read(request.view) };
  });
}

Object.assign(globalThis, { pillionRead });
