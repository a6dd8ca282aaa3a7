import { expect, test } from "vitest";

import { shownState } from "./shownState";

test.each([
  ["job", "cancelled", "Pruned: after 3 values, it was behind.", "pruned"],
  ["job", "running", "Pruned: after 3 values, it was behind.", "running"],
  ["job", "cancelled", "Stopped by ada: Pruned: by hand", "cancelled"],
  ["notebook", "cancelled", "Stopped by ada.", "stopped"],
  ["notebook", "failed", "It could not start.", "failed"],
] as const)("a %s that is %s with the reason %j reads as %s", (kind, state, reason, shown) => {
  expect(shownState({ kind, state, reason })).toBe(shown);
});
