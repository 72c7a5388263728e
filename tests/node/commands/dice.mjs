/** Gives `below(bound)`, whose numbers are the same for the same seed. */
export const dice = (seed) => (bound) => (seed = (seed * 48271) % 2147483647) % bound;
