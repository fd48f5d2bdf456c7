import { ClosedRoots } from "./closed-roots.ts";
import { FrameOwners } from "./frame-owners.ts";
import { KnownValues } from "./known-values.ts";
import { Labels } from "./labels.ts";
import { Listeners } from "./listeners.ts";
import { Mutations } from "./mutations.ts";
import { Refs } from "./refs.ts";
import { SensitiveFields } from "./sensitive.ts";
import { VirtualLists } from "./virtual-lists.ts";
import { Volatility } from "./volatility.ts";

/**
 * What the kernel knows about its document beyond what the DOM itself says. A helper that needs any of it takes a `Dom`
 * as its first argument; the others are plain functions of their nodes. Creating one does not touch the page.
 */
export class Dom {
  /** Aborts when the kernel is disposed, which removes every listener, observer and element that it added. */
  readonly lifetime: AbortSignal;
  readonly mutations: Mutations;
  readonly refs: Refs;
  readonly labels: Labels;
  readonly listeners: Listeners;
  readonly sensitive: SensitiveFields;
  readonly volatility: Volatility;
  readonly knownValues = new KnownValues();
  readonly frames = new FrameOwners();
  readonly closedRoots = new ClosedRoots();
  readonly virtualLists = new VirtualLists();
  /** The role that a view gave each element whose markup gives it none. It keeps that role, whatever the cursor does. */
  readonly impliedRoles = new WeakMap<Element, string>();

  constructor(lifetime: AbortSignal) {
    this.lifetime = lifetime;
    this.mutations = new Mutations(lifetime);
    this.refs = new Refs(lifetime);
    this.labels = new Labels(this.mutations, lifetime);
    this.listeners = new Listeners(this.mutations);
    this.sensitive = new SensitiveFields(this.mutations, this.labels, lifetime);
    this.volatility = new Volatility(this.mutations);
  }
}
