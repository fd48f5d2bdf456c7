export interface LaunchSettings {
  platform: NodeJS.Platform;
  profile: string;
  headless: boolean;
  asRoot: boolean;
}

const FLAGS = [
  "--remote-debugging-pipe",
  "--no-startup-window",
  "--no-first-run",
  "--no-default-browser-check",
  "--hide-crash-restore-bubble",
  "--disable-search-engine-choice-screen",
  "--window-size=1280,900",
  // With the features below, this keeps Edge from signing a new profile in to the Windows account.
  "--disable-sync",
];

/** Chrome that was started as an administrator, and at times Edge, would start again and leave the pipe behind. */
const WINDOWS_FLAGS = ["--do-not-de-elevate", "--edge-skip-compat-layer-relaunch"];

const SIGN_IN_FEATURES = ["msForceBrowserSignIn", "msImplicitSignin"];
/** The address bar's suggestions are pages of their own, and two thirds of the work of starting. */
const ADDRESS_BAR_FEATURES = ["WebUIOmniboxPopup", "WebUIOmniboxAimPopup"];

export function launchFlags({ platform, profile, headless, asRoot }: LaunchSettings): string[] {
  return [
    ...FLAGS,
    `--user-data-dir=${profile}`,
    // The browser reads only the last flag of this name.
    `--disable-features=${[...SIGN_IN_FEATURES, ...(headless ? ADDRESS_BAR_FEATURES : [])].join(",")}`,
    ...(headless ? ["--headless=new"] : []),
    ...(platform === "win32" ? WINDOWS_FLAGS : []),
    ...(asRoot ? ["--no-sandbox"] : []),
  ];
}

export function forbidsPipe(printed: string): boolean {
  return /remote debugging is disallowed/i.test(printed);
}

/** What to do about a browser that did not start, judged by what it printed. */
export function launchAdvice(printed: string): string {
  if (forbidsPipe(printed))
    return "The organisation's RemoteDebuggingAllowed policy forbids launching. Ask the operator to run `pillion setup`, and use the extension.";
  if (/No usable sandbox|SUID sandbox helper/i.test(printed))
    return "This system gives a sandbox only to an installed browser. Install Chrome, Edge or Chromium from a package, and name it with `pillion config set browser_path <path>`.";
  return "Check browser_path with `pillion doctor`, and that no other browser has Pillion's profile open.";
}
