import { expect, test } from "vitest";

import { fromCron, toCron } from "./recurrence";

test.each([
  ["15 * * * *", { repeat: "hourly", minute: "15" }],
  ["5 0 * * *", { repeat: "daily", time: "00:05" }],
  ["30 18 * * 1-5", { repeat: "weekdays", time: "18:30" }],
  ["0 9 * * 0", { repeat: "weekly", weekday: "0" }],
  ["0 9 L * *", { repeat: "monthly", day: "L" }],
  ["0 9 31 * *", { repeat: "custom" }],
  ["0 9 1 * 1", { repeat: "custom" }],
  ["0 9 1 6 *", { repeat: "custom" }],
  ["*/5 * * * *", { repeat: "custom" }],
  ["@daily", { repeat: "custom" }],
])("%s fills the form, which writes it back unchanged", (cron, fields) => {
  expect(fromCron(cron)).toMatchObject(fields);
  expect(toCron(fromCron(cron))).toBe(cron);
});

test("a form without its time writes nothing, and not midnight", () => {
  expect(toCron({ ...fromCron("0 6 * * *"), time: "" })).toBe("");
});
