import { PillionError } from "./errors.ts";
import { LIMITS } from "./limits.ts";

/**
 * Why a JSON text is too deep or has too many values, if so. It is judged unparsed, since each value takes fifty times
 * its length in memory, and a schema's complaint about it hundreds of times.
 */
export function sizeFault(json: string): PillionError | undefined {
  let [depth, values, quoted] = [0, 1, false];
  for (let index = 0; index < json.length; index++) {
    const char = json[index];
    if (char === '"') quoted = !quoted;
    else if (quoted) index += char === "\\" ? 1 : 0;
    else if (char === "]" || char === "}") depth--;
    else if (char === "," || char === "[" || char === "{") {
      if (char !== "," && ++depth > LIMITS.requestDepth)
        return overLimit("request_depth", `A request may nest ${LIMITS.requestDepth} deep.`);
      if (++values > LIMITS.requestValues)
        return overLimit("request_values", `A request may hold ${LIMITS.requestValues} values.`);
    }
  }
  return undefined;
}

export function overLimit(reason: string, message: string): PillionError {
  return new PillionError("LIMIT_EXCEEDED", message, { reason });
}
