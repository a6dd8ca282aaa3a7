import { expect, test } from "vitest";

import { remove, setParam } from "@/features/graph/edits";
import { catalogue, graphOf } from "@/features/graph/graphs.fixture";
import type { Graph } from "@/features/graph/types";
import type { Run } from "@/features/runs/api/runs";

import { outcomesOf, speaking } from "./outcomes";

function run(id: string, graph: Graph): Run {
  return { id, graph, nodes: Object.fromEntries(graph.nodes.map((node) => [node.id, { state: "succeeded" }])) } as Run;
}

test("after a run up to a node, the nodes beyond it keep their older results, marked stale", () => {
  const before = graphOf("dataset", "split", "evaluate", "dataset.table:split.table", "split.test:evaluate.table");
  const now = setParam(before, "split", "seed", 1);
  const outcomes = outcomesOf(catalogue, now, [run("part", remove(now, ["evaluate"])), run("whole", before)]);
  expect([...outcomes].map(([node, { run, stale }]) => [node, run.id, stale])).toEqual([
    ["dataset", "part", false],
    ["split", "part", false],
    ["evaluate", "whole", true],
  ]);
});

test("a run of the whole pipeline hides all before it", () => {
  const runs = [{ up_to: "a" }, { up_to: null }, { up_to: "b" }];
  expect([speaking(runs), speaking(runs.slice(2))]).toEqual([runs.slice(0, 2), runs.slice(2)]);
});
