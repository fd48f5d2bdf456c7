import { randomBytes } from "node:crypto";
import { join } from "node:path";
import { APPLICATIONS } from "../../../scripts/setup/applications.mjs";
import { PhpApplication } from "./php-application.ts";

const SEED = `
  CREATE TABLE customers (id INT PRIMARY KEY AUTO_INCREMENT, name VARCHAR(80) NOT NULL, city VARCHAR(80));
  INSERT INTO customers (name, city) VALUES ('Alder Ltd', 'Leeds'), ('Birke GmbH', 'Köln'), ('杉商事', '大阪');
  CREATE TABLE orders (id INT PRIMARY KEY AUTO_INCREMENT, customer_id INT NOT NULL, total DECIMAL(8, 2) NOT NULL);
  INSERT INTO orders SELECT seq, seq % 3 + 1, seq * 7.25 FROM seq_1_to_60`;

/** Debian's phpMyAdmin, with the database `shop`: 3 `customers` and 60 `orders`. */
export class PhpMyAdmin extends PhpApplication {
  static readonly isInstalled = APPLICATIONS.phpmyadmin.isPresent();
  protected readonly database = "shop";
  readonly loginForm = {
    path: "/index.php",
    user: "#input_username",
    password: "#input_password",
    submit: "#input_go",
    signedIn: "#pma_navigation",
  };

  protected async launch(): Promise<void> {
    await this.restoreTemplate("phpmyadmin", SEED, async () => {
      await this.createDatabase();
      await this.sql(SEED);
    });
    this.write(
      "config.inc.php",
      `<?php
      $cfg['blowfish_secret'] = '${randomBytes(16).toString("hex")}';
      $cfg['Servers'][1] = ['auth_type' => 'cookie', 'host' => 'localhost', 'socket' => '${this.socket}'];
      $cfg['VersionCheck'] = false;
      $cfg['SendErrorReports'] = 'never';
      $cfg['PmaNoRelation_DisableWarning'] = true;`,
    );
    await this.startDatabase();
    await this.servePhp(join(APPLICATIONS.phpmyadmin.root, "usr/share/phpmyadmin"));
  }
}
