import { expect, test } from "vitest";

import { periodOf } from "./periods";
import { gaps, stacked, steps } from "./series";

test("periods are counted in UTC, across the ends of months and years", () => {
  const now = Date.parse("2028-01-03T23:30:00Z");
  expect(periodOf("thisMonth", now)).toEqual({ since: "2028-01-01", until: "2028-01-03" });
  expect(periodOf("lastMonth", now)).toEqual({ since: "2027-12-01", until: "2027-12-31" });
  expect(periodOf("week", now)).toEqual({ since: "2027-12-28", until: "2028-01-03" });
  expect(periodOf("lastMonth", Date.parse("2028-03-31T00:00:00Z")).until).toBe("2028-02-29");
});

test("an interval between two gaps still has a length to draw", () => {
  expect(steps([0, 10, 20], 10, [null, 3, null]).filter(([, value]) => value !== null)).toEqual([
    [10, 3],
    [19, 3],
  ]);
});

test("unobserved intervals that touch are one gap", () => {
  expect(gaps([0, 10, 20, 30, 40], 10, [false, false, true, true, false])).toEqual([
    [0, 20],
    [40, 50],
  ]);
});

test("layers lie on each other, and a gap stays a gap", () => {
  expect(
    stacked([
      [1, null, 0],
      [2, null, 0.5],
    ])[1],
  ).toEqual([3, null, 0.5]);
});
