import { expect, test } from "vitest";

import { formatters, plainText } from "./format";

const english = formatters("en");

test.each([
  [0, "0"],
  [0.966666, "0.9667"],
  [-12.3456, "-12.35"],
  [68123.7, "68,124"],
  [0.0000123, "1.23e-5"],
  [NaN, "–"],
  [null, "–"],
])("the measure %s reads %s", (value, text) => {
  expect(english.measure(value)).toBe(text);
});

test.each([
  [0, "0 B"],
  [999, "999 B"],
  [15_241, "15.2 kB"],
  [3e9, "3 GB"],
])("%s bytes read %s", (value, text) => {
  expect(english.bytes(value)).toBe(text);
});

test.each([
  [1.26, "1.3s"],
  [59.7, "1m 0s"],
  [43_200, "12h"],
  [125, "2m 5s"],
  [7380, "2h 3m"],
])("%s seconds read %s", (value, text) => {
  expect(english.duration(value)).toBe(text);
});

test("ages use the largest whole unit, in the reader's language", () => {
  const now = Date.parse("2026-03-01T12:00:00Z");
  expect(english.ago("2026-03-01T09:10:00Z", now)).toBe("2 hours ago");
  expect(formatters("zh-CN").ago("2026-03-01T09:10:00Z", now)).toBe("2小时前");
});

test("a time just past, or ahead of a slow clock, has no age", () => {
  const now = Date.parse("2026-03-01T12:00:00Z");
  expect(english.ago("2026-03-01T11:59:30Z", now)).toBeNull();
  expect(english.ago("2026-03-01T12:05:00Z", now)).toBeNull();
});

test("cells are neither rounded nor grouped", () => {
  expect([2007, 0.123456789, false, "a b", null].map(plainText)).toEqual(["2007", "0.123456789", "false", "a b", ""]);
});
