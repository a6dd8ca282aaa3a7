import { expect, test } from "vitest";

import { between, indexOf, moved } from "./cursor";

const PAGE = [10, 12, 17];

test("a cursor whose image has left the page stands on its neighbour", () => {
  expect(indexOf(PAGE, { position: 13 })).toBe(2);
  expect(indexOf(PAGE, { position: 13, backwards: true })).toBe(1);
  expect(indexOf(PAGE, { position: 18 })).toBe(-1);
});

test("moving past an edge turns the page only if there is another", () => {
  const [alone, among] = [false, true].map((more) => ({ before: more, after: more }));
  expect(moved(PAGE, 1, 6, alone!)).toEqual({ cursor: { position: 17 }, turn: 0 });
  expect(moved(PAGE, 2, 1, among!)).toEqual({ cursor: { position: 18 }, turn: 1 });
  expect(moved(PAGE, 0, -1, among!)).toEqual({ cursor: { position: 9, backwards: true }, turn: -1 });
});

test("a range runs either way", () => {
  expect(between(PAGE, 17, 12)).toEqual([12, 17]);
});
