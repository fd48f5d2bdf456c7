import { createHash, generateKeyPairSync, randomBytes } from "node:crypto";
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

export function newPairing(port: number): StoredPairing {
  const { publicKey } = generateKeyPairSync("rsa", { modulusLength: 2_048 });
  const key = publicKey.export({ type: "spki", format: "der" }).toString("base64");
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
