import { expect, test } from "vitest";

import { draftOf, quotaOf } from "./draft";

const CAPACITY = [
  { gpu_model: "A100", total: 8, guaranteed: 5 },
  { gpu_model: "L4", total: 4, guaranteed: 1 },
];
const QUOTA = {
  gpus: [{ gpu_model: "A100", guaranteed: 2, borrow_limit: 0, monthly_hours: null }],
  cpus: 0,
  memory_gb: null,
  storage_gb: 12.5,
  user_gpus: 0.5,
  user_cpus: null,
  user_memory_gb: null,
  priority_ceiling: -3,
};

test("a quota that is not edited is sent back as it was, with zero apart from no limit", () => {
  expect(quotaOf(draftOf({ quota: QUOTA, is_default: false }, CAPACITY))).toEqual(QUOTA);
});

test("a budget alone does not take away what the default team could count on", () => {
  for (const [is_default, guaranteed] of [
    [true, 3],
    [false, 0],
  ] as const) {
    const draft = draftOf({ quota: QUOTA, is_default }, CAPACITY);
    draft.gpus[1]!.monthly_hours = "100.";
    expect(quotaOf(draft).gpus[1]).toEqual({ gpu_model: "L4", guaranteed, borrow_limit: null, monthly_hours: 100 });
  }
});
