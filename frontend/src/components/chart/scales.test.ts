import { expect, test } from "vitest";

import { extent, linearScale, logScale, nearest, type Range, share, spanScale, tickLabels } from "./scales";

test("an extent leaves out what is not finite", () => {
  expect(extent([3, NaN, -1, Infinity])).toEqual([-1, 3]);
  expect(extent([NaN])).toBeNull();
});

test("ticks are round numbers, without a float's dust", () => {
  expect(linearScale([0.1, 0.52]).ticks).toEqual([0.1, 0.2, 0.3, 0.4, 0.5]);
  expect(linearScale([-120, 90]).ticks).toEqual([-100, -50, 0, 50]);
});

test.each<Range>([
  [0, 0],
  [7, 7],
  [-3, -3],
  [1, 1 + 2 ** -52],
  [1e-320, 2e-320],
  [-1.7e308, 1.7e308],
  [1e15, 1e15 + 4],
])("any range, as %d to %d, has a few ticks and holds its values", (low, high) => {
  const scale = linearScale([low, high]);
  expect(scale.ticks.length).toBeGreaterThan(0);
  expect(scale.ticks.length).toBeLessThan(8);
  expect(share(scale, low)).toBeGreaterThanOrEqual(0);
  expect(share(scale, high)).toBeLessThanOrEqual(1);
});

test("a log scale has ticks that suit its reach", () => {
  expect(logScale([1e-4, 1]).ticks).toEqual([1e-4, 1e-3, 1e-2, 0.1, 1]);
  expect(logScale([0.2, 6]).ticks).toEqual([0.2, 0.5, 1, 2, 5]);
  expect(logScale([0.61, 0.9]).ticks).toEqual([0.7, 0.8, 0.9]);
  expect(logScale([1e-30, 1e30]).ticks).toEqual([1e-20, 1, 1e20]);
});

test("a log scale puts the geometric mean in the middle, and has no place for 0", () => {
  expect(share(logScale([1, 100]), 10)).toBeCloseTo(0.5);
  expect(logScale([1, 100]).place(0)).toBeNaN();
});

test("steps tick at whole numbers, and seconds as a clock does", () => {
  expect(spanScale([0, 2], "steps").ticks).toEqual([0, 1, 2]);
  expect(spanScale([5, 5], "steps").ticks).toEqual([4, 5, 6]);
  expect(spanScale([0, 7000], "seconds").ticks).toEqual([0, 1800, 3600, 5400]);
});

test("the nearest value is found on either side, and past the ends", () => {
  expect([-5, 4, 6, 54, 56, 900].map((target) => nearest([0, 10, 100], target))).toEqual([0, 0, 1, 1, 2, 2]);
  expect([nearest([], 1), nearest([3], 1)]).toEqual([-1, 0]);
});

test("labels are short, but never at the cost of telling ticks apart", () => {
  expect(tickLabels([0, 500_000, 1e6], "en")).toEqual(["0", "500K", "1M"]);
  expect(tickLabels([500_010, 500_020], "en")).toEqual(["500,010", "500,020"]);
  expect(tickLabels([0, 2e-6], "en")).toEqual(["0", "2e-6"]);
  expect(tickLabels([0.99991, 0.99992], "en")).toEqual(["0.99991", "0.99992"]);
});
