import { ignore } from "../primitives/trace.ts";
import { nonce, type Pairing } from "../protocol/handshake.ts";
import { PAIRING_PATH, type PairingCode, type PairingRequest, pairingCipher } from "../protocol/pairing-code.ts";

/** Where the extension has the daemon's port and secret from: a file of `pillion setup`, or a code that the person typed. */

const ANSWER_MS = 15_000;

/** A package from a store has no such file. */
export function pairingFromFile(): Promise<Pairing | undefined> {
  return fetch("pairing.json")
    .then((response): Promise<Pairing> => response.json())
    .catch(ignore);
}

export async function readPairing(): Promise<Pairing | undefined> {
  return (await chrome.storage.local.get<{ pairing?: Pairing }>("pairing")).pairing ?? pairingFromFile();
}

export async function pairByCode(code: PairingCode): Promise<"paired" | "refused" | "unreachable"> {
  const fresh = nonce();
  const cipher = await pairingCipher(code, fresh);
  const request: PairingRequest = { nonce: fresh, sealed: await cipher.seal("extension", "") };
  const response = await fetch(`http://127.0.0.1:${code.port}${PAIRING_PATH}`, {
    method: "POST",
    body: JSON.stringify(request),
    credentials: "omit",
    redirect: "error",
    signal: AbortSignal.timeout(ANSWER_MS),
  }).catch(ignore);
  if (!response) return "unreachable";
  const sealed: unknown = await response.json().catch(ignore);
  const secret = Array.isArray(sealed) ? await cipher.open("daemon", sealed) : undefined;
  if (!secret) return "refused";
  // The extension's scripts in pages have no use for the secret. Older browsers cannot keep it from them.
  await chrome.storage.local.setAccessLevel({ accessLevel: "TRUSTED_CONTEXTS" }).catch(ignore);
  await chrome.storage.local.set({ pairing: { port: code.port, secret } satisfies Pairing });
  return "paired";
}
