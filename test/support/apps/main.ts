import { Gitea } from "./gitea.ts";
import { JupyterLab } from "./jupyterlab.ts";
import { NodeRed } from "./node-red.ts";
import { PhpMyAdmin } from "./phpmyadmin.ts";
import { WordPress } from "./wordpress.ts";

/** `npm run app -- <name>`, which has checked the name and installed the application. */

const KINDS = {
  wordpress: WordPress,
  phpmyadmin: PhpMyAdmin,
  gitea: Gitea,
  jupyterlab: JupyterLab,
  "node-red": NodeRed,
};

const stopped = new Promise((resolve) => process.on("SIGINT", resolve).on("SIGTERM", resolve));
const app = await new KINDS[process.argv[2] as keyof typeof KINDS]().start();
console.log(`Address:  ${app.loginUrl}
User:     ${app.login.user}
Password: ${app.login.password}
Data:     ${app.folder}
Press Ctrl+C, or end process ${process.pid}, to stop it and delete its data.`);
await stopped;
await app.close();
