import { expect, test } from "vitest";

import { rangeNames } from "./ranges";

function names(...edges: number[]) {
  const ranges = [null, ...edges].map((low, index) => ({ low, high: edges[index] }));
  return rangeNames(ranges, (value, digits) => String(Number(value.toPrecision(digits))));
}

test("the hair by which an edge misses its value is not shown", () => {
  expect(names(0, 0.9999998, 1.0000002)).toEqual(["< 0", "0 – 1", "1", "> 1"]);
  expect(names(0, Number.MIN_VALUE)).toEqual(["< 0", "0", "> 0"]);
});

test("ends get as many digits as tell them apart", () => {
  expect(names(1.23456, 9.87654)).toEqual(["< 1.23", "1.23 – 9.88", "> 9.88"]);
  expect(names(2011, 2012)).toEqual(["< 2011", "2011 – 2012", "> 2012"]);
});

test("no dash stands before a minus sign", () => {
  expect(names(-3, -1, 2)).toEqual(["< -3", "-3 … -1", "-1 … 2", "> 2"]);
});
