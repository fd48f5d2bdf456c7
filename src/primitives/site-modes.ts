import {
  ALL_SITES,
  type ModeLists,
  type ModeSettings,
  type PersonModes,
  type SiteMode,
  strictest,
} from "../protocol/approvals.ts";
import { coversAddress } from "./site-rules.ts";

/** The operator's `read_only_sites` and `ask_sites`, together with what the person has set in the popup. */
export class SiteModes {
  /** What a kernel needs to make the same. */
  readonly settings: ModeSettings;
  readonly #operators: [site: string, mode: SiteMode][];
  /** A list for each profile, in which the most specific site comes first. */
  readonly #persons: [site: string, mode: SiteMode][][];

  constructor({ read_only_sites, ask_sites }: ModeLists, ...persons: PersonModes[]) {
    this.settings = [{ read_only_sites, ask_sites }, ...persons];
    const withMode = (sites: string[], mode: SiteMode): [string, SiteMode][] => sites.map((site) => [site, mode]);
    this.#operators = [...withMode(read_only_sites, "read_only"), ...withMode(ask_sites, "ask")];
    const hostLength = (site: string): number => (site === ALL_SITES ? 0 : site.replace(/:\d+$/, "").length);
    this.#persons = persons.map((modes) =>
      Object.entries(modes).sort(([one], [other]) => hostLength(other) - hostLength(one) || other.length - one.length),
    );
  }

  /** Whether any site is other than open. */
  get restricted(): boolean {
    return this.#operators.length > 0 || this.#persons.flat().some(([, mode]) => mode !== "open");
  }

  /** Among the person's own entries the most specific one counts. Between that and the operator's, the stricter wins. */
  of(address: string): SiteMode {
    if (!this.restricted) return "open";
    const covers = ([site]: [string, SiteMode]): boolean => coversAddress(site, address);
    const entries = [
      ...this.#operators.filter(covers),
      ...this.#persons.flatMap((each) => each.filter(covers).slice(0, 1)),
    ];
    return strictest(entries.map(([, mode]) => mode));
  }

  /** Whether an entry restricts this site by its name, as opposed to one for all sites. */
  names(address: string): boolean {
    return [...this.#operators, ...this.#persons.flat()].some(
      ([site, mode]) => site !== ALL_SITES && mode !== "open" && coversAddress(site, address),
    );
  }
}
