/** What came over a wire. Tests pin its shape with assertions, so as not to trust the product's own types. */
// biome-ignore lint/suspicious/noExplicitAny: narrowing every field before asserting on it would bury the assertions.
export type Json = any;

export type Fields = Record<string, unknown>;
