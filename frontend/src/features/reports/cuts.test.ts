import { expect, test } from "vitest";

import { best, cutsOf, nearest, separation } from "./cuts";

const cuts = cutsOf({
  positives: 4,
  negatives: 16,
  thresholds: [1, 0.8, 0.4, 0],
  true_positives: [0, 3, 4, 4],
  false_positives: [0, 1, 3, 16],
});

test("a cut's ratios follow from its counts", () => {
  expect(cuts[1]).toEqual({
    threshold: 0.8,
    found: 3,
    missed: 1,
    falseAlarms: 1,
    passed: 15,
    precision: 0.75,
    recall: 0.75,
    fallout: 1 / 16,
    f1: 0.75,
    flagged: 0.2,
    lift: 3.75,
  });
});

test("flagging nothing has no precision and no lift", () => {
  expect(cuts[0]).toMatchObject({ precision: null, lift: null, f1: 0 });
});

test("the best cut depends on what is asked of it", () => {
  const chosen = [best(cuts, (cut) => cut.f1), best(cuts, separation), nearest(cuts, 0.1)];
  expect(chosen.map((cut) => cut.threshold)).toEqual([0.8, 0.4, 0]);
});
