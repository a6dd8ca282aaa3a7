import { expect, test } from "vitest";

import type { Catalogue } from "@/features/catalogue/types";

import { addNode, connect, moveNode, newNode, placeBelow, remove, setParam, wireId } from "./edits";
import { fits, possibleWires, titleOf } from "./ports";
import type { Graph, Wire } from "./types";

function component(name: string, inputs: Record<string, string>, outputs: Record<string, string>) {
  const ports = (types: Record<string, string>) =>
    Object.entries(types).map(([name, type]) => ({ name, type, optional: false }));
  const about = { title: name.toUpperCase(), description: "", methods: "", category: "", role: "other" as const };
  return { name, ...about, params: [], inputs: ports(inputs), outputs: ports(outputs) };
}

const catalogue: Catalogue = {
  layers: [],
  presets: [],
  components: [
    component("dataset", {}, { table: "table" }),
    component("split", { table: "table" }, { train: "table", test: "table" }),
    component("train", { network: "network" }, { model: "model" }),
  ],
};

function graphOf(...components: string[]): Graph {
  const empty: Graph = { format: 1, nodes: [], edges: [], notes: [] };
  return components.reduce((graph, name) => addNode(graph, newNode(graph, name, placeBelow(graph))), empty);
}

function wire(id: string): Wire {
  const [source = "", source_port = "", target = "", target_port = ""] = id.split(/[.:]/);
  return { source, source_port, target, target_port };
}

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
  const offered = possibleWires(catalogue, graphOf("dataset", "split", "split", "train"), "split_2", "table");
  expect(offered.map((one) => `${one.source}.${one.source_port}`)).toEqual([
    "dataset.table",
    "split.train",
    "split.test",
  ]);
});

test("edits change one node and leave the original graph alone", () => {
  const graph = graphOf("dataset", "split");
  const edited = moveNode(setParam(graph, "split", "seed", 3), "split", { x: 1.6, y: 2.2 });
  expect(edited.nodes).toEqual([graph.nodes[0], { ...graph.nodes[1], params: { seed: 3 }, position: { x: 2, y: 2 } }]);
  expect(graph).toEqual(graphOf("dataset", "split"));
});
