import { readdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { APPLICATIONS } from "../../../scripts/setup/applications.mjs";
import type { Fields, Json } from "../json.ts";
import { LOGIN } from "./application.ts";
import { PhpApplication } from "./php-application.ts";

const CODE = join(APPLICATIONS.wordpress.root, "usr/share/wordpress");

/** A plugin that keeps WordPress, and the pages that it serves, from asking anything of another host. */
const OFFLINE = `<?php
  add_filter('pre_http_request', fn() => new WP_Error('offline', 'Outside requests are off.'));
  add_filter('pre_wp_mail', '__return_true');
  add_filter('pre_option_show_avatars', '__return_zero');
  add_filter('get_avatar_url', fn() => includes_url('images/blank.gif'));
  add_filter('should_load_remote_block_patterns', '__return_false');
  add_filter('admin_email_check_interval', '__return_zero');
  foreach (['core', 'plugins', 'themes'] as $kind) remove_action('admin_init', "_maybe_update_$kind");
  foreach (['plugins', 'update', 'update-core'] as $page) remove_action("load-$page.php", 'wp_update_plugins');
  foreach (['themes', 'update', 'update-core'] as $page) remove_action("load-$page.php", 'wp_update_themes');
  remove_action('wp_head', 'print_emoji_detection_script', 7);
  remove_action('enqueue_block_editor_assets', 'wp_enqueue_editor_block_directory_assets');
  add_action('admin_init', fn() => remove_action('admin_print_scripts', 'print_emoji_detection_script'));
  add_action('wp_dashboard_setup', fn() => remove_meta_box('dashboard_primary', 'dashboard', 'side'));
  // The login page clears and focuses a field 200 ms after it has loaded.
  add_filter('enable_login_autofocus', '__return_false');`;

const INSTALL = `define('WP_INSTALLING', true);
  require $argv[1] . '/wp-load.php';
  require ABSPATH . 'wp-admin/includes/upgrade.php';
  echo json_encode(wp_install('Test site', $argv[2], 'ada@example.test', false, '', $argv[3]));`;

const SEED = `
  update_option('permalink_structure', '');
  foreach (['Spring notes', 'Summer notes', 'Autumn notes'] as $title) {
    wp_insert_post(['post_title' => $title, 'post_content' => "About $title.", 'post_status' => 'publish']);
  }
  $menu = wp_create_nav_menu('Main');
  foreach (['About', 'Services', 'Contact'] as $index => $title) {
    $page = wp_insert_post(['post_title' => $title, 'post_type' => 'page', 'post_status' => 'publish']);
    wp_update_nav_menu_item($menu, 0, ['menu-item-object-id' => $page, 'menu-item-object' => 'page',
      'menu-item-type' => 'post_type', 'menu-item-status' => 'publish', 'menu-item-position' => $index + 1]);
  }
  set_theme_mod('nav_menu_locations', ['primary' => $menu]);
  imagepng(imagecreatetruecolor(320, 200), $image = wp_tempnam());
  media_handle_sideload(['name' => 'night.png', 'tmp_name' => $image], 0, 'Night');`;

/** Debian's WordPress, with three posts, three pages, the menu "Main" of those pages, and the image "Night". */
export class WordPress extends PhpApplication {
  static readonly isInstalled = APPLICATIONS.wordpress.isPresent();
  protected readonly database = "wordpress";
  readonly loginForm = {
    path: "/wp-login.php",
    user: "#user_login",
    password: "#user_pass",
    submit: "#wp-submit",
    signedIn: "#adminmenu",
  };

  /** Runs a function's body inside WordPress, as the administrator and with `$input` set, and gives what it returns. */
  php(body: string, input: unknown = null): Promise<Json> {
    const code = `require $argv[1] . '/wp-load.php';
      require_once ABSPATH . 'wp-admin/includes/admin.php';
      wp_set_current_user(1);
      $result = (function ($input) { ${body} })(json_decode($argv[2], true));
      if (is_wp_error($result)) throw new Exception($result->get_error_message());
      echo json_encode($result);`;
    return this.runPhp(code, CODE, JSON.stringify(input));
  }

  /** Publishes a post, and returns its id. `fields` are those of `wp_insert_post`. */
  addPost(title: string, fields?: Fields): Promise<number> {
    const post = { post_title: title, post_status: "publish", ...fields };
    return this.php("return wp_insert_post(wp_slash($input), true);", post);
  }

  addUser(name: string, role = "subscriber"): Promise<number> {
    const user = { user_login: name, user_email: `${name}@example.test`, user_pass: LOGIN.password, role };
    return this.php("return wp_insert_user($input);", user);
  }

  /** The titles in the menu "Main", in order. */
  menu(): Promise<string[]> {
    return this.php("return wp_list_pluck(wp_get_nav_menu_items('Main'), 'title');");
  }

  protected async launch(): Promise<void> {
    await this.restoreTemplate("wordpress", [INSTALL, SEED], async () => {
      this.#configure();
      await this.createDatabase();
      await this.runPhp(INSTALL, CODE, LOGIN.user, LOGIN.password);
      await this.php(SEED);
    });
    this.#configure();
    // The code is shared. Only wp-content, with the uploads, is this instance's own.
    const site = join(this.folder, "site");
    for (const entry of readdirSync(CODE).filter((name) => name !== "wp-content")) {
      symlinkSync(join(CODE, entry), join(site, entry));
    }
    symlinkSync(join(CODE, "wp-content/themes"), join(site, "wp-content/themes"));
    await this.startDatabase();
    await this.servePhp(site);
  }

  #configure(): void {
    const constants = {
      DB_NAME: this.database,
      DB_USER: LOGIN.user,
      DB_PASSWORD: LOGIN.password,
      DB_HOST: `localhost:${this.socket}`,
      DB_CHARSET: "utf8mb4",
      WP_HOME: this.origin,
      WP_SITEURL: this.origin,
      WP_CONTENT_DIR: join(this.folder, "site/wp-content"),
      WP_DEFAULT_THEME: "twentytwentyone",
      DISABLE_WP_CRON: true,
      AUTOMATIC_UPDATER_DISABLED: true,
    };
    const definitions = Object.entries(constants).map(
      ([name, value]) => `define('${name}', ${JSON.stringify(value)});`,
    );
    this.write("config.php", `<?php $table_prefix = 'wp_';\n${definitions.join("\n")}`);
    this.write("site/wp-content/mu-plugins/offline.php", OFFLINE);
  }
}
