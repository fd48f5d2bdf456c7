import { writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Rig, Site } from "../support/index.ts";
import type { Fields } from "../support/json.ts";

export const PARTS = {
  banner: "",
  heading: "<h1>Add a member</h1>",
  name: `<p><label>Name <input id="name" name="name" required></label></p>`,
  email: `<p><label for="email">Email</label> <input id="email" name="email"></p>`,
  role: `<p><label>Role <select id="role" name="role"><option>Reader<option>Editor<option>Admin</select></label></p>`,
  fee: "",
  submit: `<button id="add">Add member</button>`,
  script: "",
};

export type Parts = typeof PARTS;

export const escaped = (text: string) => text.replace(/[&<"]/g, (sign) => `&#${sign.charCodeAt(0)};`);

export const layout = ({ banner, heading, name, email, role, fee, submit, script }: Parts) =>
  `${banner}${heading}<form method="post" action="/members">${name}${email}${role}${fee}${submit}</form>${script}`;

/** A small application that adds a member for every form it gets. Nothing in it stops a duplicate. */
export class Directory {
  members: { name: string; email: string; role: string }[] = [];
  /** The form's page, and what a post is answered with in place of being saved. Tests change these. */
  form: () => string | Promise<string> = () => layout(PARTS);
  refuse: (data: Fields) => { status?: number; html: string } | undefined = () => undefined;
  onSaved: () => unknown = () => undefined;
  answer = (name: string, number: number) =>
    `<h1>Members</h1><p role="status">Added ${escaped(name)} as no. ${number}</p>`;
  readonly url: string;

  constructor(site: Site) {
    site.route("/", () => `<h1>Club</h1><a href="/help">Help</a> <a href="/members/new">New member</a>`);
    site.route("/help", () => `<h1>Help</h1><label>Question <input></label> <a href="/">Home</a>`);
    this.url = site.route("/members/new", () => this.form());
    site.route("/members", async ({ data }, response) => {
      const refusal = this.refuse(data);
      response.statusCode = refusal?.status ?? 200;
      if (refusal) return refusal.html;
      const number = this.members.push(data);
      await this.onSaved();
      return this.answer(data.name, number);
    });
  }

  get names(): string[] {
    return this.members.map(({ name }) => name);
  }

  /** The flow as a person would write it. */
  flow(name = "add-member") {
    return {
      schema: "pillion.flow.v1",
      name,
      params: ["name", "email", "role"],
      steps: [
        { action: "goto", url: this.url },
        { action: "fill", target: 'textbox "Name"', value: "{{name}}" },
        { action: "fill", target: 'textbox "Email"', value: "{{email}}" },
        { action: "select", target: 'combobox "Role"', value: "{{role}}" },
        { action: "click", target: 'button "Add member"' },
        { action: "wait", type: "text", text: "Added {{name}}" },
      ] as Fields[],
    };
  }
}

export const member = (name: string, role = "Editor") => ({ name, email: `${name.toLowerCase()}@example.test`, role });

export const csvOf = (rows: Record<string, string>[]) =>
  [Object.keys(rows[0]!), ...rows.map(Object.values)].map((cells) => `${cells.join(",")}\n`).join("");

/** Writes a file into the clients' working directory, and returns its name. */
export function put({ pillion }: Pick<Rig, "pillion">, name: string, content: string | object): string {
  writeFileSync(join(pillion.cwd, name), typeof content === "string" ? content : JSON.stringify(content));
  return name;
}
