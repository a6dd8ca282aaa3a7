import { expect, test } from "vitest";

import type { Knob } from "./api/sources";
import type { Dimension, Trial } from "./api/sweeps";
import { axisOf, OBJECTIVE, objectiveAxis, passes, readBrushes, writeBrushes } from "./axes";
import { bestFirst, bestSoFar, shortNames } from "./ranking";
import { dimensionOf, rowFor, sizeOf } from "./rows";

const knob = (kind: Knob["kind"], value: unknown, more = {}) => ({ name: "k", kind, value, ...more }) as Knob;
const dimension = (more: Partial<Dimension>) => ({ name: "k", also: [], log: false, integer: false, ...more });
const trial = (number: number, state: Trial["state"], value: number | null, k: unknown = 0) =>
  ({ number, state, value, params: { k } }) as unknown as Trial;

test("a new row lies around the present value and within the limits", () => {
  expect(dimensionOf(rowFor("k", knob("number", 0.003)))).toMatchObject({ low: 0.0003, high: 0.03, log: true });
  expect(dimensionOf(rowFor("k", knob("number", 2)))).toMatchObject({ low: 1, high: 4, integer: false });
  expect(rowFor("k", knob("integer", 64, { maximum: 100 })).values).toEqual(["32", "64", "100"]);
  expect(rowFor("k", knob("integer", 1)).values).toEqual(["1", "2", "3"]);
});

test("typed values take the canvas's kind, or else the kind that they look like", () => {
  const row = { ...rowFor("k"), values: ["1e-3", "007", "true", "[1,2]", "relu"] };
  expect(dimensionOf(row)?.values).toEqual([0.001, "007", true, [1, 2], "relu"]);
  expect(dimensionOf(row, knob("column", ""))?.values).toEqual(row.values);
  expect(dimensionOf({ ...row, mode: "range", low: "1", high: "x" })).toBeNull();
  expect(sizeOf(dimensionOf({ ...row, mode: "range", low: "0", high: "0.3", step: "0.1" })!)).toBe(4);
});

test("axes place numbers on their scale, and listed values in order", () => {
  const log = axisOf(dimension({ low: 1e-4, high: 1, log: true }));
  expect(log.share(0.01)).toBeCloseTo(0.5);
  expect(log.ticks.map(({ label }) => label)).toEqual(["1e-4", "0.001", "0.01", "0.1", "1"]);
  const listed = axisOf(dimension({ values: [128, 16, 64] }));
  expect(listed.share(listed.read(trial(1, "failed", null, 64))!)).toBe(0.5);
  expect(objectiveAxis([trial(1, "succeeded", 7)]).share(7)).toBe(0.5);
});

test("brushes survive the address, and a trial must pass them all", () => {
  const trials = [trial(1, "succeeded", 1, 0.2), trial(2, "succeeded", 5, 0.3), trial(3, "failed", null, 0.3)];
  const axes = [axisOf(dimension({ low: 0, high: 1 })), objectiveAxis(trials)];
  const brushes = readBrushes(`${writeBrushes(new Map([["k", [0.25, 1]]]))},${OBJECTIVE}~-1e-3~9,junk~2`);
  expect(trials.filter((each) => passes(each, axes, brushes))).toEqual([trials[1]]);
});

test("only a trial that succeeded can be the best", () => {
  const trials = [trial(1, "pruned", 9), trial(2, "succeeded", 2), trial(3, "failed", null), trial(4, "succeeded", 3)];
  expect(bestFirst(trials, "maximize").map(({ number }) => number)).toEqual([4, 2, 1, 3]);
  expect(bestSoFar(trials, "minimize")).toEqual([null, 2, 2, 2]);
});

test("names are shortened only as far as they stay distinct", () => {
  const names = ["lr", "net.stem.units", "net.a.dense.units", "net.b.dense.units"];
  expect([...shortNames(names).values()]).toEqual(["lr", "stem.units", "a.dense.units", "b.dense.units"]);
});
