import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    // Each worker runs a browser and a daemon. A retry would hide the very races that these tests look for.
    maxWorkers: 2,
    retry: 0,
    projects: [
      { extends: true, test: { name: "unit", include: ["src/**/*.test.ts"] } },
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
