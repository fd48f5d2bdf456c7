import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Json } from "./json.ts";

/** Writes a version 2 manifest as version 3, with `worker.js` in place of its background page. */
export function writeManifestV3(folder: string, original: Json, permissions: string[]): void {
  const manifest = {
    ...original,
    manifest_version: 3,
    browser_action: undefined,
    content_security_policy: undefined,
    action: original.browser_action,
    background: { service_worker: "worker.js" },
    permissions,
    host_permissions: ["<all_urls>"],
    web_accessible_resources: [{ resources: original.web_accessible_resources, matches: ["<all_urls>"] }],
  };
  writeFileSync(join(folder, "manifest.json"), JSON.stringify(manifest));
}
