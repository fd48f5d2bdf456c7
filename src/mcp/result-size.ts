import type { Envelope } from "../protocol/envelope.ts";

/**
 * Claude Code moves a result of more than 25,000 tokens into a file. The model would not read it, while Pillion would
 * count all of it as shown. So for that client a reply is kept shorter, and its cursor leads to the rest.
 */

const MAX_CHARS = 40_000;

/** Tells the client to keep a result in the conversation even if its text is dense, as Japanese is. */
export const SIZE_META = { "anthropic/maxResultSizeChars": 500_000 };

export function hasSizeLimit(clientName: string | undefined): boolean {
  return clientName?.startsWith("claude-code") ?? false;
}

export async function withinSizeLimit(
  args: Record<string, unknown> = {},
  send: (args: unknown) => Promise<Envelope>,
): Promise<Envelope> {
  let wasLowered = false;
  const lowered = (fields: Record<string, unknown> | null): unknown => {
    if (typeof fields?.max_chars !== "number" || fields.max_chars <= MAX_CHARS) return fields;
    wasLowered = true;
    return { ...fields, max_chars: MAX_CHARS };
  };
  const envelope = await send(lowered(Array.isArray(args.steps) ? { ...args, steps: args.steps.map(lowered) } : args));
  if (!wasLowered || JSON.stringify(envelope.data ?? "").length < MAX_CHARS / 2) return envelope;
  const warning = `max_chars was lowered to ${MAX_CHARS}, as your client would not show you a longer reply.`;
  return { ...envelope, warnings: [...(envelope.warnings ?? []), warning] };
}
