import type { Application } from "../test/support/apps/application.ts";
import { Gitea } from "../test/support/apps/gitea.ts";
import { PhpMyAdmin } from "../test/support/apps/phpmyadmin.ts";
import { WordPress } from "../test/support/apps/wordpress.ts";
import type { JobCalls, JobStep } from "./adapter.ts";
import type { Named } from "./section.ts";

/** Whole jobs on real applications, as a model would do them that knows the addresses but has seen none of the pages. */

/** One visit to a form. Controls are given by how their names begin, since each tool prints them a little differently. */
interface Visit {
  /** Visits to the same page need only one look at it. */
  page: string;
  /** Without one, the last visit has led here. */
  path?: string;
  /** True in the page once its scripts have finished setting it up, where that is after its `load` event. */
  ready?: string;
  fill?: Record<string, string>;
  click: [role: string, name: string];
  /** The click changes the page without loading a new document. */
  inPlace?: boolean;
}

export interface Job<App extends Application = Application> extends Named {
  App: new () => App;
  visits: Visit[];
  /** Words of the last page that show the result. */
  shows: string;
  /** Whether the application's own data has it. */
  isDone(app: App): Promise<boolean>;
}

const job = <App extends Application>(definition: Job<App>): Job => definition;
const numbered = (stem: string, count: number) => Array.from({ length: count }, (_, index) => `${stem}${index + 1}`);
const hasAll = (found: unknown, wanted: string[]) =>
  wanted.every((each) => JSON.stringify(found).split(`"${each}"`).length === 2);

const USERS = numbered("clerk", 15);
const ISSUES = numbered("Oil bearing ", 5);
const MILESTONES = numbered("Stage ", 3);
const DATABASES = numbered("ledger", 3);

export const JOBS = [
  job({
    name: "add-users",
    title: "WordPress: add 15 users",
    App: WordPress,
    visits: USERS.map((user) => ({
      page: "user",
      path: "/wp-admin/user-new.php",
      // A script that loads late fills in a password, which the form needs, and moves the focus to it.
      ready: "pass1.value !== ''",
      fill: { Username: user, Email: `${user}@example.test` },
      click: ["button", "Add New User"],
    })),
    shows: "New user created",
    isDone: async (app) => hasAll(await app.php(`return wp_list_pluck(get_users(), "user_login");`), USERS),
  }),
  job({
    name: "settings",
    title: "WordPress: change the site's title and a profile",
    App: WordPress,
    visits: [
      {
        page: "general",
        path: "/wp-admin/options-general.php",
        fill: { "Site Title": "Engines", Tagline: "Of all sizes" },
        click: ["button", "Save Changes"],
      },
      {
        page: "profile",
        path: "/wp-admin/profile.php",
        fill: { "First Name": "Augusta", "Last Name": "King" },
        click: ["button", "Update Profile"],
      },
    ],
    shows: "Profile updated",
    isDone: async (app) =>
      hasAll(await app.php(`return [get_option("blogname"), get_user_meta(1, "last_name", true)];`), [
        "Engines",
        "King",
      ]),
  }),
  job({
    name: "rename-category",
    title: "WordPress: find a category and rename it",
    App: WordPress,
    visits: [
      { page: "categories", path: "/wp-admin/edit-tags.php?taxonomy=category", click: ["link", "“Uncategorized”"] },
      { page: "category", fill: { Name: "General" }, click: ["button", "Update"] },
    ],
    shows: "Category updated",
    isDone: async (app) => (await app.php("return get_cat_name(1);")) === "General",
  }),
  job({
    name: "open-issues",
    title: "Gitea: open 5 issues",
    App: Gitea,
    visits: ISSUES.map((title) => ({
      page: "issue",
      path: "/ada/engine/issues/new",
      fill: { Title: title },
      click: ["button", "Create Issue"],
    })),
    shows: "Oil bearing 5",
    isDone: async (app) => hasAll(await app.api("/repos/ada/engine/issues?limit=10"), ISSUES),
  }),
  job({
    name: "milestones",
    title: "Gitea: add 3 milestones from their list",
    App: Gitea,
    visits: MILESTONES.flatMap((title, index): Visit[] => [
      { page: "milestones", ...(index === 0 && { path: "/ada/engine/milestones" }), click: ["link", "New Milestone"] },
      { page: "milestone", fill: { Title: title }, click: ["button", "Create Milestone"] },
    ]),
    shows: "Stage 3",
    isDone: async (app) => hasAll(await app.api("/repos/ada/engine/milestones"), MILESTONES),
  }),
  job({
    name: "new-project",
    title: "Gitea: create an organization and a repository",
    App: Gitea,
    visits: [
      {
        page: "organization",
        path: "/org/create",
        fill: { "Organization Name": "works" },
        click: ["button", "Create Organization"],
      },
      {
        page: "repository",
        path: "/repo/create",
        fill: { "Repository Name": "loom" },
        click: ["button", "Create Repository"],
      },
    ],
    shows: "loom",
    isDone: async (app) =>
      (await app.api("/orgs/works")).name === "works" && (await app.api("/repos/ada/loom")).name === "loom",
  }),
  job({
    name: "add-accounts",
    title: "Gitea: add 3 accounts as administrator",
    App: Gitea,
    visits: USERS.slice(0, 3).map((user) => ({
      page: "account",
      path: "/-/admin/users/new",
      fill: { Username: user, "Email Address": `${user}@example.test`, Password: `punched-cards-${user}` },
      click: ["button", "Create User Account"],
    })),
    shows: "clerk3",
    isDone: async (app) =>
      hasAll(
        (await app.api("/admin/users")).map(({ login }: { login: string }) => login),
        USERS.slice(0, 3),
      ),
  }),
  job({
    name: "databases",
    title: "phpMyAdmin: create 3 databases",
    App: PhpMyAdmin,
    visits: DATABASES.map((name) => ({
      page: "databases",
      path: "/index.php?route=/server/databases",
      fill: { "Database name": name },
      click: ["button", "Create"],
      inPlace: true,
    })),
    shows: "ledger3",
    isDone: async (app) => hasAll(await app.sql("SHOW DATABASES"), DATABASES),
  }),
];

/** Goes as far as it can in each call: up to the next page that the model has not seen. Returns the last reply. */
export async function doJob({ visits }: Job, app: Application, calls: JobCalls): Promise<string> {
  const views = new Map<string, string>();
  let steps: JobStep[] = [];
  for (const { page, path, ready, fill = {}, click, inPlace } of visits) {
    if (path) steps.push({ url: app.url(path), ready });
    if (!views.has(page)) {
      views.set(page, await calls.run(steps, "controls"));
      steps = [];
    }
    const control = (role: string, start: string) => {
      const view = views.get(page) ?? "";
      const names = calls.names(view, role).map((name) => name.trim());
      const name = names.find((each) => each === start) ?? names.find((each) => each.startsWith(start));
      if (name === undefined) throw new Error(`No ${role} "${start}" is among ${JSON.stringify(names)}.`);
      return { role, name };
    };
    steps.push(...Object.entries(fill).map(([name, value]) => ({ ...control("textbox", name), value })), {
      ...control(...click),
      inPlace,
    });
  }
  return calls.run(steps, "result");
}
