import { expect, test } from "vitest";

import { describeDetails } from "./details";

const line = (action: string, details: Record<string, unknown>) => describeDetails({ action, details }, () => "Friday");

test("a time is spelt out, but a name that looks like one is not", () => {
  const time = "2027-01-01T00:00:00Z";
  expect(line("token.create", { expires_at: time, to: time, none: null })).toBe(`expires at: Friday · to: ${time}`);
});

test("a quota shows what it was and what it is", () => {
  expect(line("quota.set", { "A100 guaranteed": [null, 4] })).toBe("A100 guaranteed: — → 4");
});
