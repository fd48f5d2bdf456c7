import { realpathSync } from "node:fs";
import which from "which";

/** How an MCP client starts Pillion, and how that is written for a person to paste. */
export interface ServerEntry {
  command: string;
  args: string[];
  env?: Record<string, string>;
}

/**
 * A path to this Node that outlasts an upgrade. Homebrew, Nix and Scoop run it from a folder with the version in its
 * name, and keep a link to it on the PATH. The links that fnm makes end with their shell.
 */
export function lastingNodePath(execPath: string, searchPath: string | undefined): string {
  const links = which.sync("node", { all: true, nothrow: true, path: searchPath }) ?? [];
  const isLasting = (link: string): boolean => link !== execPath && !/fnm_multishells|node_modules/.test(link);
  const link = links.find((each) => isLasting(each) && realpathSync(each) === realpathSync(execPath));
  return link ?? execPath.replace(/\/Cellar\/(node(?:@\d+)?)\/[^/]+\//, "/opt/$1/");
}

/** For a POSIX shell, or for PowerShell, which takes a bare `--` for itself. */
export function commandLine(words: string[], platform: NodeJS.Platform): string {
  const quote = (word: string): string => {
    if (/^[\w./:=-]+$/.test(word) && !(platform === "win32" && word === "--")) return word;
    return `'${platform === "win32" ? word.replace(/['‘’]/g, "$&$&") : word.replaceAll("'", "'\\''")}'`;
  };
  return words.map(quote).join(" ");
}
