import * as z from "zod";
import type { Home } from "./home.ts";
import { readJsonFile, writeJsonFile } from "./json-file.ts";

const secretsSchema = z.object({
  schema: z.literal("pillion.secrets.v1"),
  secrets: z.array(z.object({ name: z.string(), origin: z.string(), value: z.string() })),
});

export type Secret = z.output<typeof secretsSchema>["secrets"][number];

export function readSecrets(home: Home): Secret[] {
  return readJsonFile(home.path("secrets.json"), secretsSchema)?.secrets ?? [];
}

export function writeSecrets(home: Home, secrets: Secret[]): Promise<void> {
  return writeJsonFile(home.path("secrets.json"), { schema: "pillion.secrets.v1", secrets });
}
