import { expect, test } from "vitest";

import { pointAt, smooth, snapped, trend, wholeSteps, withoutOutliers } from "./lines";

test("smoothing is the mean of all values, weighted by their distance", () => {
  const x = [0, 1, 1, 4, 9, 10, 30];
  const values = [5, -2, 9, 4, 4, 30, 1];
  smooth(x, values, 3).forEach((value, index) => {
    const weights = x.map((other) => Math.exp(-Math.abs(other - x[index]!) / 3));
    const total = weights.reduce((sum, weight, other) => sum + weight * values[other]!, 0);
    expect(value).toBeCloseTo(total / weights.reduce((sum, weight) => sum + weight), 12);
  });
});

test("a gap stays, and spoils nothing around it", () => {
  expect(smooth([0, 1, 2, 3], [null, 3, null, 8], 1 / Math.LN2)).toEqual([
    null,
    expect.closeTo(4),
    null,
    expect.closeTo(7),
  ]);
});

test("values near the largest float do not overflow", () => {
  expect(smooth([0, 1, 2], [1.7e308, -1.7e308, 1.7e308], 9).every(Number.isFinite)).toBe(true);
});

test("a thinned curve is drawn from its real points, and smoothed from its means", () => {
  const curve = { x: [0, 1, 2], values: [1, 900, 1], means: [2, 2, 2] };
  expect(trend(curve, 0, 100)).toEqual([1, 900, 1]);
  expect(trend(curve, 0.5, 100)).toEqual(Array(3).fill(expect.closeTo(2)));
});

test("the pointer is not drawn to mere noise", () => {
  expect(pointAt({ x: [0, 1, 2, 3], values: [1, 3.2, 0.9, 2], means: [2, 2, 2, 2] }, 3, 5)).toBe(3);
});

test("the pointer finds a spike or a NaN beside it, but not one out of reach", () => {
  const curve = { x: [0, 10, 11, 12, 50, 51], values: [1, 1, 900, 1, 1, null], means: [1, 2, 2, 2, 1, 1] };
  expect([10, 50, 0].map((target) => pointAt(curve, target, 3))).toEqual([2, 5, 0]);
});

test("a curve has a value between its points, and none past its ends", () => {
  const curve = { x: [10, 20], values: [1, 2], means: null };
  expect([5, 13, 18, 25].map((target) => pointAt(curve, target, 1))).toEqual([-1, 0, 1, -1]);
  expect(snapped([curve, { x: [] }, { x: [14] }], 13)).toBe(14);
  expect(snapped([{ x: [] }], 13)).toBeUndefined();
});

test("outliers are left out of a range, and a plain slope is not", () => {
  const slope = Array.from({ length: 50 }, (_, index) => index);
  expect(withoutOutliers([1e6, ...slope, -1e6])).toEqual([0, 49]);
  expect(withoutOutliers([])).toBeNull();
});

test("a zoom holds two steps at least", () => {
  expect(wholeSteps([3.2, 7.1])).toEqual([3, 8]);
  expect(wholeSteps([3, 3])).toEqual([3, 4]);
});
