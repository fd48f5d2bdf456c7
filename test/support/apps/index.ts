import { afterAll, beforeAll } from "vitest";
import type { Application } from "./application.ts";

export { Gitea } from "./gitea.ts";
export { JupyterLab } from "./jupyterlab.ts";
export { NodeRed } from "./node-red.ts";
export { PhpMyAdmin } from "./phpmyadmin.ts";
export { WordPress } from "./wordpress.ts";

/** The very first start also seeds the template. */
const START_MS = 180_000;

/** One instance of an application for the enclosing file or suite. Its data is kept from test to test. */
export function useApp<App extends Application>(Kind: new () => App): App {
  const app = new Kind();
  beforeAll(async () => void (await app.start()), START_MS);
  afterAll(() => app.close());
  return app;
}
