/** From the server's curves to what a chart draws. */

import { extent, nearest, type Range } from "@/components/chart/scales";

import type { Curve } from "./api/curves";

/**
 * An exponential moving average, corrected so that its start is not pulled towards 0. A gap stays a gap, and counts for
 * nothing in what follows.
 */
export function smooth(values: readonly (number | null)[], weight: number): (number | null)[] {
  let [average, mass] = [0, 0];
  return values.map((value) => {
    if (value === null) return null;
    mass = weight * mass + 1;
    average = average * (1 - 1 / mass) + value / mass;
    return average;
  });
}

/** The line that a chart draws boldly. A thinned curve's extremes would pull an average, so its means are smoothed. */
export function trend({ values, means }: Pick<Curve, "values" | "means">, weight: number): (number | null)[] {
  return weight > 0 ? smooth(means ?? values, weight) : values;
}

/** The range of all but the farthest values: those over three times the middle 80% away from it. */
export function withoutOutliers(values: number[]): Range | null {
  const sorted = values.toSorted((a, b) => a - b);
  const quantile = (part: number) => sorted[Math.round(part * (sorted.length - 1))] ?? NaN;
  const [low, high] = [quantile(0.1), quantile(0.9)];
  const reach = 3 * (high - low);
  return extent(sorted.filter((value) => value >= low - reach && value <= high + reach));
}

/**
 * The point that a pointer at `target` means. Of those within `reach`, it is one that is not finite, or else the
 * farthest from its bucket's mean, so that a spike of one step can be read. -1 if the curve does not get so far.
 */
export function pointAt({ x, values, means }: Pick<Curve, "x" | "values" | "means">, target: number, reach: number) {
  const closest = nearest(x, target);
  const within = (index: number) => Math.abs((x[index] ?? NaN) - target) <= reach;
  if (!within(closest)) return target > (x[0] ?? NaN) && target < (x.at(-1) ?? NaN) ? closest : -1;
  const oddness = (index: number) => {
    const value = values[index] ?? null;
    return value === null ? Infinity : Math.abs(value - (means?.[index] ?? value));
  };
  let best = closest;
  for (const direction of [-1, 1]) {
    for (let index = closest; within(index); index += direction) if (oddness(index) > oddness(best)) best = index;
  }
  return best;
}

/** The x of any curve's point that is closest to `target`. */
export function snapped(curves: Pick<Curve, "x">[], target: number): number | undefined {
  const closest = curves.flatMap(({ x }) => x[nearest(x, target)] ?? []);
  return closest.sort((a, b) => Math.abs(a - target) - Math.abs(b - target))[0];
}

/** A range of steps that holds at least two whole ones. */
export function wholeSteps([from, to]: Range): Range {
  const first = Math.floor(from);
  return [first, Math.max(first + 1, Math.ceil(to))];
}
