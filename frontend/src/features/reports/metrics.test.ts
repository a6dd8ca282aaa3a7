import { expect, test } from "vitest";

import { beats, inOrder } from "./metrics";

test("the headline metric comes first, whatever order the database kept, and unknown ones last", () => {
  expect(inOrder({ lift: 2, mae: 3, r2: 0.5 })).toEqual(["r2", "mae", "lift"]);
});

test("a score beats the baseline only in its own direction", () => {
  expect([beats("r2", 0.5, 0), beats("rmse", 9, 5), beats("accuracy", 0.5, 0.5), beats("lift", 2, 1)]).toEqual([
    true,
    false,
    false,
    undefined,
  ]);
});
