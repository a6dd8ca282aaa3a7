import { expect, test } from "vitest";

import { connect, setParam } from "@/features/graph/edits";
import { catalogue, graphOf, wire } from "@/features/graph/graphs.fixture";

import { differences } from "./differences";

test("two graphs differ by their settings, their wires, and the nodes that only one has", () => {
  const then = graphOf("dataset", "split", "train");
  const now = setParam(
    connect(graphOf("dataset", "split", "evaluate"), wire("dataset.table:split.table")),
    "split",
    "seed",
    4,
  );
  expect(
    differences(catalogue, then, now).map(({ title, kind, name, sides }) => [title, kind, name, ...sides]),
  ).toEqual([
    ["SPLIT", "param", "seed", "0", "4"],
    ["SPLIT", "input", "table", "", "DATASET · table"],
    ["TRAIN", "node", "", "train", ""],
    ["EVALUATE", "node", "", "", "evaluate"],
  ]);
  expect(differences(catalogue, now, now)).toEqual([]);
});
