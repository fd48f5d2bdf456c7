import { createHash, randomBytes } from "node:crypto";
import * as z from "zod";
import type { Home } from "./home.ts";
import { readJsonFile, writeJsonFile } from "./json-file.ts";

const pairingSchema = z.object({
  port: z.int().min(1).max(65_535),
  secret: z.string().min(32),
  /** The manifest's public key, which fixes the extension's id wherever its folder is. */
  key: z.base64(),
  /** The ids of extensions that have paired by code. Each store gives the extension an id of its own. */
  store_ids: z.array(z.string()).optional(),
});

export type StoredPairing = z.output<typeof pairingSchema>;

/** Undefined until `pillion setup` has been run. */
export function readPairing(home: Home): StoredPairing | undefined {
  return readJsonFile(home.path("pairing.json"), pairingSchema);
}

/**
 * Every new installation has this public key, and so the same id. The browser then replaces an earlier one, where it would
 * keep one of another id beside it, with the shortcuts. The id is no secret: only the pairing secret proves anything.
 */
const EXTENSION_KEY =
  "MIIBIjANBgkqhkiG9w0BAQEFAAOCAQ8AMIIBCgKCAQEAwY64Y7hm8110kuNkItstfAJIXcWjkcbS1e6K/E3aZMOyS78RCwgQRi5wkHbv8C0FHToj8maeDuK9gec4uD49HOxx8nDpgG9mOlFIOx//XVXgPOgxctwNbA3B7FHgavc5BaCSfFPOkYKXgdXwJTa4nZQF15nTBXJJ3FM65n4uMY7gMkq8GRKAQ23qv51/OrM3PmfEkQYO6M4v5/eQeBmVadqF6EHV4KZ0wNfGv3xQSLV3eBY23Vgx/LUQZdX0AfWrIcQiwdhN4rshUJgwQqhwHD6JpGfDjQNt+66URh6n5xy2y2kDMrChWUDKhD/dglhH+x/st0N2UqUK4/dF+9SCQwIDAQAB";

export function newPairing(port: number, key: string = EXTENSION_KEY): StoredPairing {
  return { port, secret: randomBytes(32).toString("hex"), key };
}

export function writePairing(home: Home, pairing: StoredPairing): Promise<void> {
  return writeJsonFile(home.path("pairing.json"), pairing);
}

/** Chrome's rule: the first half of the key's SHA-256, written with the letters a to p. */
export function extensionId({ key }: StoredPairing): string {
  const digest = createHash("sha256").update(Buffer.from(key, "base64")).digest("hex").slice(0, 32);
  return digest.replace(/./g, (digit) => String.fromCharCode(97 + Number.parseInt(digit, 16)));
}
