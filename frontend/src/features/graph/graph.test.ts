import { expect, test } from "vitest";

import { addNote, connect, move, newNote, remove, setLabel, setParam, wireId } from "./edits";
import { catalogue, graphOf, wire } from "./graphs.fixture";
import { fits, possibleWires, reach, titleOf, titlesOf } from "./ports";

test("added nodes get ids, titles and places of their own", () => {
  const graph = graphOf("dataset", "split", "split");
  expect(graph.nodes.map(({ id, position }) => [id, titleOf(catalogue, graph, id), position.y])).toEqual([
    ["dataset", "DATASET", 0],
    ["split", "SPLIT 1", 112],
    ["split_2", "SPLIT 2", 224],
  ]);
});

test("a second wire into an input replaces the first, while an output feeds many", () => {
  const ids = ["dataset.table:split.table", "dataset.table:split_2.table", "dataset_2.table:split.table"];
  const graph = ids.map(wire).reduce(connect, graphOf("dataset", "dataset", "split", "split"));
  expect(graph.edges.map(wireId)).toEqual(ids.slice(1));
});

test("removing a node removes its wires, and removing a wire leaves its nodes", () => {
  const ids = ["dataset.table:split.table", "split.test:split_2.table"];
  const graph = ids.map(wire).reduce(connect, graphOf("dataset", "split", "split"));
  expect(remove(graph, ["split"])).toMatchObject({ nodes: [{ id: "dataset" }, { id: "split_2" }], edges: [] });
  expect(remove(graph, [], ids.slice(0, 1))).toEqual({ ...graph, edges: graph.edges.slice(1) });
});

test.each([
  ["dataset.table:split.table", true],
  ["dataset.table:train.network", false],
  ["split.train:split.table", false],
  ["ghost.out:ghost_2.in", false],
])("the wire %s fits: %s", (id, expected) => {
  expect(fits(catalogue, graphOf("dataset", "split", "train", "ghost", "ghost"), wire(id))).toBe(expected);
});

test("an input is offered the other nodes' outputs of its type", () => {
  const offered = possibleWires(catalogue, graphOf("dataset", "split", "split", "train"), {
    node: "split_2",
    port: "table",
    side: "target",
  });
  expect(offered.map((one) => `${one.source}.${one.source_port}`)).toEqual([
    "dataset.table",
    "split.train",
    "split.test",
  ]);
});

test("edits change one node and leave the original graph alone", () => {
  const graph = graphOf("dataset", "split");
  const edited = move(setParam(graph, "split", "seed", 3), new Map([["split", { x: 1.6, y: 2.2 }]]));
  expect(edited.nodes).toEqual([graph.nodes[0], { ...graph.nodes[1], params: { seed: 3 }, position: { x: 2, y: 2 } }]);
  expect(graph).toEqual(graphOf("dataset", "split"));
});

test("a move to the same place is no edit", () => {
  const graph = graphOf("dataset", "split");
  expect(move(graph, new Map([["split", { x: 0.2, y: 112 }]]))).toBe(graph);
});

test("a label takes the title's place, and only what is alike is numbered", () => {
  const graph = setLabel(graphOf("split", "split", "split"), "split_2", "Holdout");
  expect(Object.fromEntries(titlesOf(catalogue, graph))).toEqual({
    split: "SPLIT 1",
    split_2: "Holdout",
    split_3: "SPLIT 2",
  });
});

test("a note and a node with one id are told apart", () => {
  const plain = graphOf("note");
  const graph = addNote(plain, newNote(plain, { x: 0, y: 0 }));
  expect(remove(graph, ["note:note"])).toEqual(plain);
  expect(remove(graph, ["note"])).toEqual({ ...graph, nodes: [] });
});

test("following the wires ends even in a cycle", () => {
  const graph = graphOf("dataset", "split", "split", "split.test:split_2.table", "split_2.test:split.table");
  expect([...reach(graph, ["split"], "down")]).toEqual(["split", "split_2"]);
});
