import type { Goal, Trial } from "./api/sweeps";

/** Those that succeeded, the best first; then the rest by their values so far; then those with none. */
export function bestFirst(trials: Trial[], goal: Goal): Trial[] {
  const sign = goal === "minimize" ? 1 : -1;
  const group = ({ state, value }: Trial) => (state === "succeeded" ? 0 : value === null ? 2 : 1);
  return [...trials].sort(
    (a, b) => group(a) - group(b) || sign * ((a.value ?? 0) - (b.value ?? 0)) || a.number - b.number,
  );
}

/** For each trial, the best value among it and those before it. */
export function bestSoFar(trials: Trial[], goal: Goal): (number | null)[] {
  const better = goal === "minimize" ? Math.min : Math.max;
  let best: number | null = null;
  return trials.map(({ state, value }) =>
    state === "succeeded" && value !== null ? (best = better(best ?? value, value)) : best,
  );
}

/** The shortest ends of these dotted names, of two parts or more, that still tell them apart. */
export function shortNames(names: string[]): Map<string, string> {
  const end = (name: string, parts: number) => name.split(".").slice(-parts).join(".");
  const shortest = (name: string) =>
    [2, 3]
      .map((parts) => end(name, parts))
      .find((ending) => names.filter((other) => `.${other}`.endsWith(`.${ending}`)).length === 1);
  return new Map(names.map((name) => [name, shortest(name) ?? name]));
}
