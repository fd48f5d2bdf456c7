declare const PILLION_VERSION: string;
declare const PILLION_BUILD: string;

/** Raised whenever a message between client, daemon or extension changes its meaning. */
export const PROTOCOL = 2;

export interface Identity {
  protocol: number;
  version: string;
  /** A hash of the source, which tells apart two builds of one version. */
  build: string;
  capabilities: string[];
}

export function identity(capabilities: readonly string[]): Identity {
  return { protocol: PROTOCOL, version: PILLION_VERSION, build: PILLION_BUILD, capabilities: [...capabilities] };
}
