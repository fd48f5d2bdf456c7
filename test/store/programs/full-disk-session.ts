// Uses Pillion while the disk of its home fills up and is freed again, and prints what the commands answered.
import { spawnSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const [bin = "", cdp_url] = process.argv.slice(2);
const inHome = (name: string) => join(process.env.PILLION_HOME ?? "", name);
const cli = (...args: string[]) =>
  JSON.parse(spawnSync(process.execPath, [bin, ...args, "--json"], { encoding: "utf8", timeout: 20_000 }).stdout);
const call = (fields: object) => cli("call", "browser_session", JSON.stringify(fields));
const start = () => call({ action: "start", mode: "cdp", cdp_url, timeout_ms: 10_000 });

// With the trace on, every call writes to daemon.log.
process.env.PILLION_DEBUG = "*";
cli("config", "add", "deny_sites", "bank.test");
const { pid } = cli("daemon", "start");
try {
  const { session } = start().data;
  try {
    writeFileSync(inHome("filler"), Buffer.alloc(2 * 1024 * 1024));
  } catch {
    // The disk is full now.
  }
  const whileFull = [start(), start(), start()];
  const config = { refusal: cli("config", "add", "deny_sites", "mail.test").error, ...cli("config", "show") };
  rmSync(inHome("filler"));
  call({ action: "status", session });
  const storedSessions = JSON.parse(readFileSync(inHome("sessions.json"), "utf8")).sessions.length;
  console.info(JSON.stringify({ whileFull, config, afterwards: { storedSessions } }));
} finally {
  process.kill(pid, "SIGKILL");
}
