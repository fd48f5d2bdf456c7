import { userInfo } from "node:os";
import { join } from "node:path";
import { execute } from "../processes.ts";
import { Application, LOGIN } from "./application.ts";

export type Row = Record<string, string | null>;

/** Small files keep the template quick to copy. */
const MARIADB_OPTIONS = [
  "--innodb-log-file-size=4M",
  "--innodb-buffer-pool-size=32M",
  "--character-set-server=utf8mb4",
];

const RUN_SQL = `[, $socket, $user, $password, $database, $sql] = $argv;
  $db = new mysqli('localhost', $user, $password, $database, 0, $socket);
  $db->set_charset('utf8mb4');
  $db->multi_query($sql);
  do { $rows = ($result = $db->store_result()) ? $result->fetch_all(MYSQLI_ASSOC) : []; }
  while ($db->more_results() && $db->next_result());
  echo json_encode($rows);`;

/** An application on PHP's built-in server, with a MariaDB of its own that listens only on a socket file. */
export abstract class PhpApplication extends Application {
  protected abstract readonly database: string;

  /** Runs statements in the application's database, and returns the rows of the last one. */
  sql(statements: string): Promise<Row[]> {
    return this.#query([LOGIN.user, LOGIN.password, this.database], statements);
  }

  protected get socket(): string {
    return join(this.folder, "mariadb.sock");
  }

  /** Makes an empty database, and leaves its server running. */
  protected async createDatabase(): Promise<void> {
    const options = ["--auth-root-authentication-method=normal", "--skip-test-db"];
    await execute("mariadb-install-db", [...this.#mariadbOptions, ...options]);
    await this.startDatabase();
    await this.#asRoot(`CREATE DATABASE ${this.database};
      GRANT ALL ON *.* TO ${LOGIN.user}@localhost IDENTIFIED BY '${LOGIN.password}'`);
  }

  protected startDatabase(): Promise<void> {
    const command = ["/usr/sbin/mariadbd", ...this.#mariadbOptions, "--skip-networking", `--socket=${this.socket}`];
    return this.serve([...command, `--pid-file=${this.folder}/mariadb.pid`], {}, () => this.#asRoot("SELECT 1"));
  }

  protected servePhp(documentRoot: string): Promise<void> {
    const settings = [`session.save_path=${this.folder}`, "opcache.enable_cli=1", "upload_max_filesize=8M"];
    const flags = settings.flatMap((setting) => ["-d", setting]);
    return this.serve(["php", ...flags, "-S", `127.0.0.1:${this.port}`, "-t", documentRoot], { APP_DATA: this.folder });
  }

  /** Runs PHP code that prints JSON. */
  protected async runPhp(code: string, ...args: string[]) {
    const options = { env: { ...process.env, APP_DATA: this.folder }, maxBuffer: Number.POSITIVE_INFINITY };
    return JSON.parse((await execute("php", ["-r", code, "--", ...args], options)).stdout);
  }

  get #mariadbOptions(): string[] {
    return ["--no-defaults", `--datadir=${this.folder}/mariadb`, `--user=${userInfo().username}`, ...MARIADB_OPTIONS];
  }

  #asRoot(statements: string): Promise<Row[]> {
    return this.#query(["root", "", "mysql"], statements);
  }

  #query(account: [user: string, password: string, database: string], statements: string): Promise<Row[]> {
    return this.runPhp(RUN_SQL, this.socket, ...account, statements);
  }
}
