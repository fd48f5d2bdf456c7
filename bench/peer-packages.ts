import { createRequire } from "node:module";
import { inRepo } from "../scripts/setup/paths.mjs";

/** Loads from bench/peers, which is installed apart so that Pillion's own dependencies stay small. */
const requirePeer = createRequire(inRepo("bench/peers/package.json"));

export function inPeers(path: string): string {
  return inRepo("bench/peers/node_modules", path);
}

/** The script that a peer package runs as its command. */
export function peerBin(name: string, command: string): string {
  return inPeers(`${name}/${requirePeer(inPeers(`${name}/package.json`)).bin[command]}`);
}

export const countTokens: (text: string) => number = requirePeer("gpt-tokenizer/encoding/o200k_base").countTokens;
