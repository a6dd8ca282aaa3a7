import { expect, test } from "vitest";

import { move, wireId } from "./edits";
import { catalogue, graphOf, SPECS, wire } from "./graphs.fixture";
import { arranged, grow, outputFor, placeBelow, splice } from "./placing";
import type { Graph } from "./types";

const places = (graph: Graph) =>
  Object.fromEntries(graph.nodes.map(({ id, position }) => [id, [position.x, position.y]]));
const ORIGIN = { x: 0, y: 0 };

test("a node added at the end of a wire is joined by the port of that type", () => {
  const graph = graphOf("split");
  const after = grow(catalogue, graph, SPECS.evaluate, ORIGIN, { node: "split", port: "test", side: "source" });
  const before = grow(catalogue, graph, SPECS.dataset, ORIGIN, { node: "split", port: "table", side: "target" });
  expect([after, before].map((grown) => grown.graph.edges.map(wireId))).toEqual([
    ["split.test:evaluate.table"],
    ["dataset.table:split.table"],
  ]);
});

test("a component follows a node only if that node gives what it takes", () => {
  const [split] = graphOf("split").nodes;
  const ports = [SPECS.evaluate, SPECS.train, SPECS.dataset].map((spec) => outputFor(catalogue, split, spec)?.port);
  expect(ports).toEqual(["train", undefined, undefined]);
});

test("the place below a node is beside whatever is already there", () => {
  expect(placeBelow(graphOf("dataset", "split"), "dataset")).toEqual({ x: 256, y: 112 });
});

test("a node put into a wire takes its place, and what follows makes room", () => {
  const graph = graphOf("dataset", "split", "evaluate", "dataset.table:split.table", "split.test:evaluate.table");
  const spliced = splice(catalogue, graph, SPECS.split, wire("dataset.table:split.table"))!.graph;
  expect(spliced.edges.map(wireId).sort()).toEqual([
    "dataset.table:split_2.table",
    "split.test:evaluate.table",
    "split_2.train:split.table",
  ]);
  expect(places(spliced)).toEqual({ dataset: [0, 0], split_2: [0, 112], split: [0, 224], evaluate: [0, 336] });
  expect(splice(catalogue, graph, SPECS.evaluate, wire("dataset.table:split.table"))).toBeUndefined();
});

test("arranging puts branches in the order of their ports", () => {
  const graph = graphOf("evaluate", "split", "split", "split.test:evaluate.table", "split.train:split_2.table");
  const { split, split_2: train, evaluate: test } = places(arranged(catalogue, graph, []));
  expect([split, train, test]).toEqual([
    [128, 0],
    [0, 112],
    [256, 112],
  ]);
});

test("arranging a selection leaves the rest alone", () => {
  const tidy = graphOf("train", "dataset", "split", "dataset.table:split.table");
  const untidy = move(tidy, new Map([["split", { x: 900, y: 700 }]]));
  expect(arranged(catalogue, untidy, ["dataset", "split"])).toEqual(tidy);
});
