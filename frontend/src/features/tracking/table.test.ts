import { expect, test } from "vitest";

import { parseChoice, withoutRuns, withRuns } from "./chosen";
import { condition, defaultColumns, ordering, parseColumns, shortened } from "./columns";
import { differences } from "./differences";
import { systemMetric } from "./metrics";

test("a condition quotes whatever a name or a value holds", () => {
  expect(condition({ kind: "params", name: "lr" }, "<", " 1e-3 ")).toBe("params.lr < 1e-3");
  expect(condition({ kind: "params", name: "a`b c" }, "=", "it's")).toBe("params.`a``b c` = 'it''s'");
  expect(condition({ kind: "tags", name: "build" }, "=", "7")).toBe("tags.build = '7'");
  expect(condition({ kind: "tags", name: "note" }, "contains", "x")).toBe("tags.note ILIKE '%x%'");
  expect(condition({ kind: "metrics", name: "loss" }, "=", "low")).toBeNull();
});

test("an address's order becomes the server's", () => {
  const orders = ["-min.val/loss", "params.lr", "-started_at"];
  expect(orders.map(ordering)).toEqual(["min.`val/loss` DESC", "params.lr ASC", "started_at DESC"]);
});

test("the usual columns are the parameters that vary, and validation's metrics first", () => {
  const metrics = ["accuracy", "loss", "system/cpu_cores", "val_loss", "zeta"];
  const columns = defaultColumns({ metrics, params: ["lr", "seed"], varying: ["lr"], tags: [] });
  expect(columns).toEqual(["params.lr", "metrics.val_loss", "metrics.accuracy", "metrics.loss"]);
});

test("only a long fraction is shortened", () => {
  expect(["0.0011448308128864462", "4.9471276935753824e-05"].map(shortened)).toEqual(["0.0011448", "0.000049471"]);
  const kept = ["3.10", "12345678901234567890", "1735689600.123456", "1.2.3-alpha.4.5"];
  expect(kept.map(shortened)).toEqual(kept);
});

test("columns from a damaged address are dropped", () => {
  expect(parseColumns('["params.a,b", 3, "nonsense", "params.a,b"]')).toEqual(["params.a,b"]);
  expect([null, "", "[", "{}"].map(parseColumns)).toEqual([null, null, null, null]);
});

test("a run keeps its place, and so its colour, as others come and go", () => {
  const choice = withoutRuns(parseChoice("a,b,c,a"), ["a"]);
  expect(choice).toEqual(["", "b", "c"]);
  expect(withRuns(choice, ["c", "d", "e", "f"], 4)).toEqual(["d", "b", "c", "e"]);
  expect(withoutRuns(choice, ["b", "c"])).toEqual([]);
});

test("a parameter that one run lacks differs, whatever it is called", () => {
  expect(
    differences<string>([
      { w10: "1", w2: "1", constructor: "x" },
      { w10: "2", w2: "1" },
    ]),
  ).toEqual([
    { name: "constructor", values: ["x", undefined], differs: true },
    { name: "w2", values: ["1", "1"], differs: false },
    { name: "w10", values: ["1", "2"], differs: true },
  ]);
});

test("a worker's measurements join those of the others", () => {
  expect(systemMetric("system/cpu_cores/worker-0")).toEqual({ measure: "cpu_cores", worker: 0 });
  expect(systemMetric("system/memory_mb")).toEqual({ measure: "memory_mb", worker: null });
});
