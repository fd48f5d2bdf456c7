import { DEFAULTS } from "./limits.ts";

/**
 * How an extension from a store, which has no secret in its files, gets the pairing secret. The person copies a short
 * code from the terminal to the popup. Both messages are encrypted with a key that comes from the code, so only a side
 * that knows the code can read or make one. The key is slow to derive, so the code expires long before it can be found.
 */

/** Crockford's Base32, which has no letters that look like digits. */
const ALPHABET = "0123456789ABCDEFGHJKMNPQRSTVWXYZ";
const CODE_LENGTH = 8;
const ITERATIONS = 600_000;

export const PAIRING_PATH = "/pair";

export interface PairingCode {
  letters: string;
  port: number;
}

/** `nonce` is new for each attempt. `sealed` holds no text, and shows that the extension knows the code. */
export interface PairingRequest {
  nonce: string;
  sealed: number[];
}

export function newPairingCode(port: number): PairingCode {
  const bytes = crypto.getRandomValues(new Uint8Array(CODE_LENGTH));
  return { letters: Array.from(bytes, (byte) => ALPHABET[byte % ALPHABET.length]).join(""), port };
}

/** Such as `7GQ2-M9XD`, with the port after it if that is not the usual one. */
export function formatPairingCode({ letters, port }: PairingCode): string {
  return [letters.slice(0, 4), letters.slice(4), ...(port === DEFAULTS.extensionPort ? [] : [port])].join("-");
}

export function parsePairingCode(typed: string): PairingCode | undefined {
  const plain = typed
    .normalize("NFKC")
    .toUpperCase()
    .replace(/[\s\p{Pd}]/gu, "")
    .replace(/[IL]/g, "1")
    .replaceAll("O", "0");
  const [, letters, port = DEFAULTS.extensionPort] = /^([0-9A-TV-Z]{8})(\d{4,5})?$/.exec(plain) ?? [];
  return letters && Number(port) <= 65_535 ? { letters, port: Number(port) } : undefined;
}

type Sender = "extension" | "daemon";

/** Encrypts and decrypts the two messages of one attempt. */
export interface PairingCipher {
  seal(sender: Sender, text: string): Promise<number[]>;
  /** Undefined unless the sender knew the code. */
  open(sender: Sender, sealed: number[]): Promise<string | undefined>;
}

export async function pairingCipher({ letters, port }: PairingCode, nonce: string): Promise<PairingCipher> {
  const encoder = new TextEncoder();
  const key = await crypto.subtle.deriveKey(
    { name: "PBKDF2", hash: "SHA-256", iterations: ITERATIONS, salt: encoder.encode(`pillion ${port} ${nonce}`) },
    await crypto.subtle.importKey("raw", encoder.encode(letters), "PBKDF2", false, ["deriveKey"]),
    { name: "AES-GCM", length: 256 },
    false,
    ["encrypt", "decrypt"],
  );
  // Each sender encrypts one message with this key, so its name serves as the IV. That also prevents a reflection.
  const algorithm = (sender: Sender) => ({ name: "AES-GCM", iv: encoder.encode(sender.padEnd(12)) });
  return {
    seal: async (sender, text) => [
      ...new Uint8Array(await crypto.subtle.encrypt(algorithm(sender), key, encoder.encode(text))),
    ],
    open: (sender, sealed) =>
      crypto.subtle.decrypt(algorithm(sender), key, new Uint8Array(sealed)).then(
        (bytes) => new TextDecoder().decode(bytes),
        () => undefined,
      ),
  };
}
