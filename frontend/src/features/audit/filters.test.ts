import { expect, test } from "vitest";

import { actionChoices, startOf } from "./filters";

test("a range of days ends at the next local midnight", () => {
  expect(startOf("2026-12-31", 1)).toBe(new Date(2027, 0, 1).toISOString());
  expect([undefined, "", "2026-13-01", "soon"].map((day) => startOf(day))).toEqual(Array(4).fill(undefined));
});

test("a noun is offered only where it stands for several actions", () => {
  const choices = actionChoices(["login.fail", "login.sso", "quota.set"]);
  expect(choices).toEqual(["login", "login.fail", "login.sso", "quota.set"]);
});
