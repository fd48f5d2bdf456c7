import { defineConfig } from "vitest/config";

/** Unit tests run without a build, and never in a page, so what the build would put in these modules is not needed. */
const emptyBuiltModules = {
  name: "built",
  resolveId: (id: string) => (id.startsWith("built:") ? `\0${id}` : undefined),
  load: (id: string) => (id.startsWith("\0built:") ? "export default []" : undefined),
};

export default defineConfig({
  test: {
    // Each worker runs a browser and a daemon. A retry would hide the very races that these tests look for.
    maxWorkers: 2,
    retry: 0,
    projects: [
      { extends: true, plugins: [emptyBuiltModules], test: { name: "unit", include: ["src/**/*.test.ts"] } },
      {
        extends: true,
        test: {
          name: "browser",
          include: ["test/**/*.test.ts"],
          globalSetup: "test/support/global-setup.ts",
          testTimeout: 30_000,
          hookTimeout: 60_000,
        },
      },
    ],
  },
});
