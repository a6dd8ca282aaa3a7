import { expect, test } from "vitest";

import { staleSince } from "./changes";
import { connect, move, setLabel, setParam } from "./edits";
import { catalogue, graphOf, wire } from "./graphs.fixture";
import type { Graph } from "./types";

const ran = graphOf("dataset", "split", "train", "evaluate", "dataset.table:split.table", "split.test:evaluate.table");
const stale = (graph: Graph, before = ran) => [...staleSince(catalogue, graph, before)].sort();

test("an edit makes its node stale, and all that it feeds", () => {
  expect(stale(setParam(ran, "split", "seed", 1))).toEqual(["evaluate", "split"]);
  expect(stale(connect(ran, wire("split.train:evaluate.table")))).toEqual(["evaluate"]);
});

test("a label, a move, a default written out and a setting that does not apply change no result", () => {
  const dressed = move(setLabel(ran, "split", "Holdout"), new Map([["split", { x: 9, y: 9 }]]));
  expect(stale(setParam(setParam(dressed, "split", "seed", 0), "split", "column", "city"))).toEqual([]);
});

test("moving a layer changes no result", () => {
  const layers = (layer: object) => setParam(ran, "train", "layers", [layer]);
  const before = layers({ id: "a", units: 4, position: { x: 0 } });
  expect(stale(layers({ position: { x: 80 }, units: 4, id: "a" }), before)).toEqual([]);
  expect(stale(layers({ id: "a", units: 5, position: { x: 0 } }), before)).toEqual(["train"]);
});

test("the version that a run fixed is no edit, but choosing another is", () => {
  const pinned = setParam(ran, "dataset", "version", 3);
  expect(stale(ran, pinned)).toEqual([]);
  expect(stale(setParam(ran, "dataset", "version", 2), pinned)).toEqual(["dataset", "evaluate", "split"]);
});

test("a new default for a run parameter makes only its users stale", () => {
  const graph = setParam(setParam(ran, "split", "method", "${how}"), "train", "layers", "${however}");
  const declaring = (value: string): Graph => ({
    ...graph,
    parameters: [{ name: "how", type: "text", default: value, description: "" }],
  });
  expect(stale(declaring("a"), declaring("b"))).toEqual(["evaluate", "split"]);
});
