import { advice, REQUEST_HELP, tool } from "../../protocol/advice.ts";
import { PillionError } from "../../protocol/errors.ts";

/** What the browser shows in place of a site's page, and only the person may deal with. */

const LEAVE = tool("browser_navigate");

export function isCertificateError(netError: string | undefined): boolean {
  return /^net::ERR_(?:CERT|SSL_PINNED|SSL_OBSOLETE)/.test(netError ?? "");
}

export function browserPage(): PillionError {
  return new PillionError("ACTION_FAILED", "The browser shows a page of its own here, such as a warning or an error.", {
    reason: "browser_page",
    recovery: advice`Leave it with ${LEAVE}, or let the person deal with it through ${REQUEST_HELP}.`,
  });
}

/** Undefined for an ordinary network error, whose page says what went wrong and can be read. */
export function promptFor(netError: string | undefined): PillionError | undefined {
  if (isCertificateError(netError)) {
    return new PillionError("ACTION_FAILED", "The browser shows a security warning about the site's certificate.", {
      reason: "certificate_warning",
      cause: netError,
      recovery: advice`Only the person may go past it: ask with ${REQUEST_HELP}, or leave with ${LEAVE}.`,
    });
  }
  if (netError !== "net::ERR_INVALID_AUTH_CREDENTIALS") return undefined;
  return new PillionError(
    "ACTION_FAILED",
    "The site wants a login, which the browser asks for in a prompt of its own.",
    {
      reason: "login_prompt",
      recovery: advice`Only the person can answer it: ask with ${REQUEST_HELP}, or leave with ${LEAVE}.`,
    },
  );
}
