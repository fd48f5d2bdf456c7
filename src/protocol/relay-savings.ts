/** What need not cross the socket between the daemon and the extension. */

/**
 * Pillion reads no response bodies unless js-reverse asks, so the browser need keep next to none. A short request body
 * is still reported, as it tells a poll from a save.
 */
export const LEAN_NETWORK = { maxTotalBufferSize: 1_024, maxResourceBufferSize: 1_024, maxPostDataSize: 512 };

/** The headers and cookies as they went over the wire, which only those who want more than `LEAN_NETWORK` read. */
export const NETWORK_DETAIL = /^Network\.\w+ExtraInfo$/;

export function asksForNetworkDetail(method: string, params: object = {}): boolean {
  return method === "Network.enable" && Reflect.get(params, "maxTotalBufferSize") !== LEAN_NETWORK.maxTotalBufferSize;
}

/**
 * The kernel's source is large, and goes to each cross-origin frame of a tab. Both ends of the socket have one of these
 * for an attachment, so that a command can leave out the source that the last such command had.
 */
export class RepeatedSource {
  #last: unknown;

  leaveOut(method: string, params: object | undefined): object | undefined {
    if (!addsIsolatedScript(method, params)) return params;
    if (params.source === this.#last) return { ...params, source: undefined };
    this.#last = params.source;
    return params;
  }

  putBack(method: string, params: object | undefined): object | undefined {
    if (!addsIsolatedScript(method, params)) return params;
    this.#last = params.source ?? this.#last;
    return { ...params, source: this.#last };
  }
}

function addsIsolatedScript(method: string, params: object | undefined): params is { source?: unknown } {
  return method === "Page.addScriptToEvaluateOnNewDocument" && params !== undefined && "worldName" in params;
}
