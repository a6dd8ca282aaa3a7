/** From the server's curves to what a chart draws. */

import { extent, nearest, type Range } from "@/components/chart/scales";

import type { Curve } from "./api/curves";

type Values = readonly (number | null)[];

/** At full strength, weights fall to 1/e over this share of the chart's width. */
const WIDEST = 0.05;
/** A spike lies this many times farther from its bucket's mean than its neighbours do. */
const SPIKE = 3;

/** At each point, the mean of the values up to it, whose weights fall to 1/e over `reach`; and the sum of the weights. */
function trailing(x: readonly number[], values: Values, reach: number) {
  let [mean, mass] = [0, 0];
  return values.map((value, index) => {
    mass *= Math.exp(-Math.abs(x[index]! - x[Math.max(0, index - 1)]!) / reach);
    const before = { mean, mass };
    if (value !== null) {
      mass += 1;
      mean = mean * (1 - 1 / mass) + value / mass;
    }
    return { before, mean, mass };
  });
}

/**
 * A mean over both sides of each point, so the line does not lag. Weights fall with the distance along x and not with
 * the count of points, so sparse and dense curves are smoothed alike. A gap stays a gap, and counts for nothing.
 */
export function smooth(x: readonly number[], values: Values, reach: number): (number | null)[] {
  const fromRight = trailing(x.toReversed(), values.toReversed(), reach).reverse();
  return trailing(x, values, reach).map((left, index) => {
    const right = fromRight[index]!.before;
    const share = left.mass / (left.mass + right.mass);
    return values[index] === null ? null : left.mean * share + right.mean * (1 - share);
  });
}

/** The line that a chart draws boldly. A thinned curve's extremes would pull an average, so its means are smoothed. */
export function trend({ x, values, means }: Pick<Curve, "x" | "values" | "means">, strength: number, span: number) {
  return strength > 0 ? smooth(x, means ?? values, WIDEST * strength ** 2 * span) : values;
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
 * The point that a pointer at `target` means: the nearest, unless a spike or a value that is not finite is within
 * `reach`. -1 if the curve does not get so far.
 */
export function pointAt({ x, values, means }: Pick<Curve, "x" | "values" | "means">, target: number, reach: number) {
  const closest = nearest(x, target);
  const within = (index: number) => Math.abs((x[index] ?? NaN) - target) <= reach;
  if (!within(closest)) return target > (x[0] ?? NaN) && target < (x.at(-1) ?? NaN) ? closest : -1;
  const near = [closest];
  for (const direction of [-1, 1]) {
    for (let index = closest + direction; within(index); index += direction) near.push(index);
  }
  const oddness = (index: number) => {
    const value = values[index] ?? null;
    return value === null ? Infinity : Math.abs(value - (means?.[index] ?? value));
  };
  near.sort((a, b) => oddness(b) - oddness(a) || 0);
  return oddness(near[0]!) > SPIKE * oddness(near[near.length >> 1]!) ? near[0]! : closest;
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
