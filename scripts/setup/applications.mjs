import { cpSync, existsSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { aptInstall, aptUnpack } from "./apt.mjs";
import { announce, isOnPath, succeeds } from "./commands.mjs";
import { ensureDependencies } from "./dependencies.mjs";
import { inCache, inRepo } from "./paths.mjs";

/** @typedef {import("./extras.mjs").Extra & { root: string }} Installation */

/** These hold MariaDB's programs without its service. */
const PHP_AND_MARIADB = [
  "php-cli",
  "php-xml",
  "php-mbstring",
  "php-mysql",
  "mariadb-server-core",
  "mariadb-client-core",
];

/** @param {string} list */
const words = (list) => list.trim().split(/\s+/);

/**
 * An application in a folder of the cache. The marker is written last, so an install that was broken off is redone.
 * @param {string} name
 * @param {(root: string) => boolean} install
 * @param {{ recipe?: string, hasPrograms?: () => boolean }} [needs] A new `recipe` calls for a new install.
 * @returns {Installation}
 */
function installation(name, install, { recipe = "", hasPrograms = () => true } = {}) {
  const root = inCache(name.toLowerCase());
  const marker = join(root, ".installed");
  return {
    name,
    root,
    neededFor: `the tests on ${name}`,
    isPresent: () => existsSync(marker) && readFileSync(marker, "utf8") === recipe && hasPrograms(),
    get() {
      rmSync(root, { recursive: true, force: true });
      if (install(root)) writeFileSync(marker, recipe);
    },
  };
}

/**
 * Debian's PHP applications would bring a web server with them, so only their libraries are installed.
 * @param {string} name
 * @param {{ packages: string[], libraries: string[], configure: (root: string) => void }} parts
 */
function fromDebian(name, { packages, libraries, configure }) {
  const needed = [...PHP_AND_MARIADB, ...libraries];
  const hasPrograms = () => succeeds("dpkg", ["--status", ...needed], { stdio: "ignore" });
  /** @param {string} root */
  const install = (root) => {
    if (!((hasPrograms() || aptInstall(needed)) && aptUnpack(packages, root))) return false;
    // The packages reach their libraries by relative links.
    for (const shared of ["usr/share/javascript", "usr/share/php"]) symlinkSync(`/${shared}`, join(root, shared));
    configure(root);
    return true;
  };
  return installation(name, install, { hasPrograms });
}

/** @param {string} name */
function fromCondaForge(name) {
  return installation(name, (root) => {
    if (!isOnPath("micromamba")) {
      announce(`${name} comes from conda-forge, which needs micromamba on the path.`);
      return false;
    }
    announce(`Installing ${name} into ${root}`);
    const channel = ["--override-channels", "--channel", "conda-forge"];
    return succeeds("micromamba", ["create", "--quiet", "--yes", "--prefix", root, ...channel, name.toLowerCase()]);
  });
}

// Both PHP applications are told their data folder in APP_DATA, so that one copy of the code serves every instance.
const wordpress = fromDebian("WordPress", {
  packages: ["wordpress", "wordpress-theme-twentytwentyone"],
  libraries: words("php-gd php-getid3 libjs-cropper libjs-underscore"),
  configure(root) {
    const config = "<?php require getenv('APP_DATA') . '/config.php'; require_once ABSPATH . 'wp-settings.php';";
    writeFileSync(join(root, "usr/share/wordpress/wp-config.php"), config);
  },
});

const phpmyadmin = fromDebian("phpMyAdmin", {
  packages: ["phpmyadmin"],
  libraries: words(`
    libjs-codemirror libjs-jquery libjs-jquery-mousewheel libjs-jquery-tablesorter libjs-jquery-timepicker
    libjs-jquery-ui php-composer-ca-bundle php-google-recaptcha php-mariadb-mysql-kbs php-nikic-fast-route
    php-phpmyadmin-motranslator php-phpmyadmin-shapefile php-phpmyadmin-sql-parser php-psr-http-factory
    php-psr-http-message php-slim-psr7 php-symfony-config php-symfony-dependency-injection
    php-symfony-expression-language php-symfony-polyfill-php80 php-twig php-twig-i18n-extension php-webmozart-assert`),
  configure(root) {
    const file = join(root, "usr/share/phpmyadmin/libraries/vendor_config.php");
    const paths = /'\/(etc|var\/lib)\/phpmyadmin\//g;
    writeFileSync(file, readFileSync(file, "utf8").replace(paths, "getenv('APP_DATA') . '/"));
  },
});

const NODE_RED_PACKAGE = inRepo("test/apps/node-red");

const nodeRed = installation(
  "Node-RED",
  (root) => {
    cpSync(NODE_RED_PACKAGE, root, { recursive: true });
    ensureDependencies(root);
    return true;
  },
  { recipe: readFileSync(join(NODE_RED_PACKAGE, "package-lock.json"), "utf8") },
);

/** The whole applications that the long tests use. */
export const APPLICATIONS = {
  wordpress,
  phpmyadmin,
  gitea: fromCondaForge("Gitea"),
  jupyterlab: fromCondaForge("JupyterLab"),
  "node-red": nodeRed,
};
