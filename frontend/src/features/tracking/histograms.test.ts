import { expect, test } from "vitest";

import { columnEdges, quantile, rebinned } from "./histograms";

const uneven = { edges: [-1, 0, 1, 4, 5], counts: [0, 2, 6, 0] };

test("a bin is shared among the rows that it covers", () => {
  expect(rebinned(uneven, [0, 4], 2)).toEqual([0.5, 0.5]);
  expect(rebinned(uneven, [-4, 4], 4)).toEqual([0, 0, 0.5, 0.5]);
  expect(rebinned(uneven, [2, 3], 1)).toEqual([0.25]);
});

test("a bin with no width, as of biases that are all 0, falls in one row", () => {
  expect(rebinned({ edges: [0, 0], counts: [9] }, [-1, 2], 3)).toEqual([0, 1, 0]);
  expect(rebinned({ edges: [2, 2], counts: [9] }, [-1, 2], 3)).toEqual([0, 0, 1]);
});

test("quantiles pass over empty bins", () => {
  expect([0, 0.25, 0.5, 1].map((share) => quantile(uneven, share))).toEqual([0, 1, 2, 4]);
});

test("a step's column reaches halfway to its neighbours", () => {
  expect(columnEdges([10, 20, 40])).toEqual([5, 15, 30, 50]);
  expect(columnEdges([7])).toEqual([6.5, 7.5]);
});
