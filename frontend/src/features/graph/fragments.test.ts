import { expect, test } from "vitest";

import { addNote, newNote, setParam, wireId } from "./edits";
import { duplicate, fragmentOf, paste, readFragment } from "./fragments";
import { graphOf } from "./graphs.fixture";

const chain = setParam(
  graphOf("dataset", "split", "evaluate", "dataset.table:split.table", "split.test:evaluate.table"),
  "split",
  "seed",
  7,
);

test("a selection goes through text into another pipeline, with its settings, inner wires and notes", () => {
  const graph = addNote(chain, { ...newNote(chain, { x: 256, y: 112 }), text: "Why" });
  const text = JSON.stringify(fragmentOf(graph, ["split", "evaluate", "note:note"]));
  const pasted = paste(graphOf("split"), readFragment(text)!, { x: 240, y: 1084 });
  expect(pasted.ids).toEqual(["split_2", "evaluate", "note:note"]);
  expect(pasted.graph.edges.map(wireId)).toEqual(["split_2.test:evaluate.table"]);
  expect(pasted.graph.nodes[1]).toMatchObject({ params: { seed: 7 }, position: { x: 0, y: 1000 } });
  expect(pasted.graph.notes).toMatchObject([{ text: "Why", position: { x: 256, y: 1000 } }]);
});

test("a duplicate stands beside the original and is fed by the same nodes", () => {
  const { graph, ids } = duplicate(chain, ["split"])!;
  expect([ids, graph.nodes.at(-1)!.position]).toEqual([["split_2"], { x: 256, y: 112 }]);
  expect(graph.edges.map(wireId)).toEqual([...chain.edges.map(wireId), "dataset.table:split_2.table"]);
  expect(duplicate(graph, ids)!.ids).toEqual(["split_3"]);
  expect(duplicate(chain, ["gone"])).toBeUndefined();
});

test.each([
  "",
  "hello",
  "3",
  "null",
  "[]",
  "{}",
  '{"nodes":[{"id":"a"}]}',
  '{"format":2,"nodes":[{"id":"a","component":"b"}]}',
])("%j is no part of a pipeline", (text) => expect(readFragment(text)).toBeNull());

test("a fragment written by hand becomes one that can be stored", () => {
  const nodes = [
    { id: "a b", component: "split", params: 4, position: { x: "left" } },
    { id: "a b", component: "split", label: "x".repeat(99) },
  ];
  const edges = [{ source: "elsewhere", source_port: "table", target: "a b", target_port: "table" }];
  const { graph } = paste(graphOf(), readFragment(JSON.stringify({ nodes, edges }))!, { x: 112, y: 84 });
  expect(graph.edges).toEqual([]);
  expect(graph.nodes).toEqual([
    { id: "a_b", component: "split", label: "", params: {}, position: { x: 0, y: 0 } },
    { id: "a_b_2", component: "split", label: "x".repeat(64), params: {}, position: { x: 0, y: 112 } },
  ]);
});
