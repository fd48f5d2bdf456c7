/** How the daemon and the extension each prove the pairing secret to the other without sending it. */

export interface Pairing {
  port: number;
  secret: string;
}

export interface Challenge {
  extensionNonce: string;
  daemonNonce: string;
}

type Side = "daemon" | "extension";

function hex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

export function nonce(): string {
  return hex(crypto.getRandomValues(new Uint8Array(16)));
}

/** The side is signed so that a proof cannot be reflected, and the port so that it cannot be relayed from another. */
export async function prove(side: Side, { secret, port }: Pairing, challenge: Challenge): Promise<string> {
  const encoder = new TextEncoder();
  const key = await crypto.subtle.importKey("raw", encoder.encode(secret), { name: "HMAC", hash: "SHA-256" }, false, [
    "sign",
  ]);
  const statement = JSON.stringify([side, port, challenge.extensionNonce, challenge.daemonNonce]);
  return hex(new Uint8Array(await crypto.subtle.sign("HMAC", key, encoder.encode(statement))));
}

/** A connection gets one try with fresh nonces, so the time that the comparison takes tells nothing of use. */
export async function isProven(side: Side, pairing: Pairing, challenge: Challenge, proof: unknown): Promise<boolean> {
  return proof === (await prove(side, pairing, challenge));
}
