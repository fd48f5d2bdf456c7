import { expect, onTestFinished, test, vi } from "vitest";
import { nonce } from "../../protocol/handshake.ts";
import { DURATIONS, LIMITS } from "../../protocol/limits.ts";
import { pairingCipher, parsePairingCode } from "../../protocol/pairing-code.ts";
import { PairingOffer } from "./pairing-offer.ts";

async function attemptWith(typed: string) {
  const fresh = nonce();
  const cipher = await pairingCipher(parsePairingCode(typed)!, fresh);
  return { cipher, request: { nonce: fresh, sealed: await cipher.seal("extension", "") } };
}

test("a code gives the secret once, however it is typed", { timeout: 20_000 }, async () => {
  const offer = new PairingOffer(20_001);
  const { cipher, request } = await attemptWith(
    ` ${offer.code.toLowerCase().replace("-", " – ").replaceAll("0", "o")}\n`,
  );

  const answers = await Promise.all([offer.redeem(request, "secret"), offer.redeem(request, "secret")]);

  expect(answers.filter(Boolean)).toHaveLength(1);
  expect(await cipher.open("daemon", answers.find(Boolean)!)).toBe("secret");
  expect(await cipher.open("daemon", request.sealed)).toBeUndefined();
});

test("a code is void after a few guesses, and after its time", { timeout: 20_000 }, async () => {
  const [guessed, late] = [new PairingOffer(20_001), new PairingOffer(20_001)];
  for (let guess = 0; guess < LIMITS.pairingAttempts; guess++)
    expect(await guessed.redeem({ nonce: nonce(), sealed: Array(16).fill(guess) }, "secret")).toBeUndefined();
  expect(await guessed.redeem((await attemptWith(guessed.code)).request, "secret")).toBeUndefined();

  const { request } = await attemptWith(late.code);
  vi.setSystemTime(Date.now() + DURATIONS.pairingCodeMs + 1);
  onTestFinished(() => void vi.useRealTimers());
  expect(await late.redeem(request, "secret")).toBeUndefined();
});
