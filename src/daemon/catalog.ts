import * as z from "zod";
import type { CatalogEntry } from "../protocol/wire.ts";
import { TOOLS } from "./tools.ts";

/** The tools as the CLI and the MCP servers know them. The build runs this, so that neither loads the daemon's code. */
export function catalog(): CatalogEntry[] {
  return TOOLS.map(({ name, description, schema, effect, servers, verbs }) => ({
    name,
    description,
    inputSchema: published(z.toJSONSchema(schema, { io: "input" })) as CatalogEntry["inputSchema"],
    annotations: { readOnlyHint: effect === "reads", destructiveHint: effect === "acts" },
    servers,
    verbs,
  }));
}

/** Keeps what a model needs to make a call. Bounds are left to the daemon, whose refusal names them. */
function published(schema: z.core.JSONSchema._JSONSchema): object {
  if (typeof schema === "boolean") return {};
  const { type, enum: values, description, properties, required, items, anyOf, opaqueItems } = schema;
  return {
    type: type ?? anyOf?.map((each) => each.type),
    enum: values,
    description,
    properties:
      properties && Object.fromEntries(Object.entries(properties).map(([name, each]) => [name, published(each)])),
    required,
    items: items && (opaqueItems || Array.isArray(items) ? { type: "object" } : published(items)),
  };
}
