declare module "har-validator" {
  /** Rejects unless the data is a valid HAR. */
  export function har(data: unknown): Promise<unknown>;
}
