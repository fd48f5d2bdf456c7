import { LEAVING_MS, type PagePromptsApi, type PageWindowsApi } from "../../protocol/prompts.ts";
import { openByInput, saveByDownload } from "./file-pickers.ts";
import { openingOf } from "./form-opening.ts";
import type { DeferredPopups } from "./popups.ts";
import { type StandIn, standInFor } from "./stand-ins.ts";

/** Stands in for the functions by which a page opens one of the browser's own prompts. For the person they work as ever. */

type KernelApi = PagePromptsApi & PageWindowsApi;

interface Kernel {
  call<Name extends keyof KernelApi>(
    method: Name,
    argument: Parameters<KernelApi[Name]>[0],
  ): ReturnType<KernelApi[Name]> | undefined;
}

/** The calls that may wait for the person, with the name that the Permissions API has for each, or else a plain one. */
const PERMISSION_REQUESTS: [owner: string, method: string, name: string][] = [
  ["Notification", "requestPermission", "notifications"],
  ["Navigator.prototype", "requestMIDIAccess", "midi"],
  ["MediaDevices.prototype", "getDisplayMedia", "screen sharing"],
  ["USB.prototype", "requestDevice", "a USB device"],
  ["HID.prototype", "requestDevice", "an input device"],
  ["Serial.prototype", "requestPort", "a serial port"],
  ["Bluetooth.prototype", "requestDevice", "a Bluetooth device"],
];

/** Returns the function that puts everything back. */
export function standInForPrompts(kernel: Kernel, popups: DeferredPopups): () => void {
  const undo: (() => unknown)[] = [];
  const replace = (path: string, method: string, standIn: StandIn): void => {
    undo.push(standInFor(path, method, standIn));
  };
  const forAgent =
    (standIn: (options: never) => unknown): StandIn =>
    (original, args) =>
      kernel.call("actsForAgent", undefined) ? standIn(args[0] as never) : original(args);
  const begin = (name: string): (() => void) => {
    kernel.call("notePermission", { name, isOpen: true });
    return () => kernel.call("notePermission", { name, isOpen: false });
  };
  const noted = (name: string, answer: unknown): unknown => Promise.resolve(answer).finally(begin(name));

  replace(
    "window",
    "print",
    forAgent(() => kernel.call("report", { kind: "print" })),
  );
  replace("window", "showOpenFilePicker", forAgent(openByInput));
  replace("window", "showSaveFilePicker", forAgent(saveByDownload));
  let mapsSources = false;
  replace("window", "open", (original, args) => {
    const [url = "", target = "", features = ""] = args.map((each) => String(each ?? ""));
    if (kernel.call("mayOpen", { address: url, target: target || "_blank", isPost: false }) === false) return null;
    // A blank window is written to at once, and a page that may open no window must learn that at once.
    const canWait = !/^(?:about:|javascript:|$)/.test(url) && navigator.userActivation.isActive;
    if (!canWait || /^_(?:self|parent|top)$/i.test(target) || !kernel.call("defersPopup", undefined))
      return original(args);
    const handle = popups.defer(() => original(args) as Window | null);
    if (/\bno(?:opener|referrer)\b/.test(features)) return null;
    if (!mapsSources) undo.push(mapMessageSources(popups));
    mapsSources = true;
    return handle;
  });
  for (const [owner, method, name] of PERMISSION_REQUESTS)
    replace(owner, method, (original, args) => noted(name, original(args)));
  replace("MediaDevices.prototype", "getUserMedia", (original, args) =>
    noted(Object(args[0]).video ? "camera" : "microphone", original(args)),
  );
  for (const method of ["create", "get"]) {
    replace("CredentialsContainer.prototype", method, (original, args) => {
      const { publicKey, mediation } = Object(args[0]);
      return publicKey && mediation !== "conditional" ? noted("a passkey", original(args)) : original(args);
    });
  }
  for (const method of ["getCurrentPosition", "watchPosition"]) {
    replace("Geolocation.prototype", method, (original, args) => {
      const [onPosition, onError, ...rest] = args;
      if (typeof onPosition !== "function") return original(args);
      const end = begin("geolocation");
      const after = (callback: unknown) => (value: unknown) => {
        end();
        if (typeof callback === "function") callback(value);
      };
      return original([after(onPosition), after(onError), ...rest]);
    });
  }
  return () => {
    for (const restore of undo) restore();
  };
}

/** This way of sending a form fires no event. Returns the function that puts it back. */
export function standInForSubmit(kernel: Kernel): () => unknown {
  return standInFor("HTMLFormElement.prototype", "submit", (original, args, form) =>
    form instanceof HTMLFormElement && kernel.call("mayOpen", openingOf(form)) === false ? undefined : original(args),
  );
}

function mapMessageSources(popups: DeferredPopups): () => void {
  const { prototype } = MessageEvent;
  const source = Object.getOwnPropertyDescriptor(prototype, "source") ?? {};
  Object.defineProperty(prototype, "source", {
    ...source,
    get(this: MessageEvent): unknown {
      return popups.handleOf(source.get?.call(this));
    },
  });
  return () => Object.defineProperty(prototype, "source", source);
}

/** For a moment, no `beforeunload` handler can object. The kernel cannot stop those that were added ahead of its own. */
export function silenceBeforeUnload(): void {
  const { prototype } = BeforeUnloadEvent;
  if (Object.hasOwn(prototype, "preventDefault")) return;
  const returnValue = Object.getOwnPropertyDescriptor(prototype, "returnValue") ?? {};
  const handler = window.onbeforeunload;
  const doNothing = (): void => undefined;
  Object.defineProperties(prototype, {
    preventDefault: { value: doNothing, configurable: true },
    returnValue: { ...returnValue, set: doNothing },
  });
  window.onbeforeunload = null;
  const restore = (): void => {
    clearTimeout(timer);
    removeEventListener("beforeunload", restore);
    Reflect.deleteProperty(prototype, "preventDefault");
    Object.defineProperty(prototype, "returnValue", returnValue);
    window.onbeforeunload ??= handler;
  };
  const timer = setTimeout(restore, LEAVING_MS);
  // This listener is the last, so the page is protected again at once if it stays.
  addEventListener("beforeunload", restore);
}
