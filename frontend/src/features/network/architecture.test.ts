import { expect, test } from "vitest";

import {
  type Architecture,
  insertLayer,
  lastLink,
  linkBeyond,
  moveLayer,
  newLayer,
  readArchitecture,
  removeLayer,
} from "./architecture";
import { centreOf, layOut, nearestLink } from "./layout";

function chain(...kinds: string[]): Architecture {
  return kinds.reduce((net, kind) => insertLayer(net, newLayer(net, kind), lastLink(net)), readArchitecture(null));
}

/** The layers that data passes through, found by following the wiring back from the output. */
function path({ layers, output }: Architecture): string[] {
  const ids = [];
  for (let id = output; id !== "input"; id = layers.find((layer) => layer.id === id)!.inputs[0]!) ids.unshift(id!);
  expect(ids).toHaveLength(layers.length);
  return ids;
}

test("appended layers form a chain with distinct ids, none of them an end's", () => {
  expect(path(chain("dense", "dense", "output"))).toEqual(["dense", "dense_2", "output_2"]);
});

test.each([
  ["input", -200, ["new", "a", "b"]],
  ["a", -10, ["new", "a", "b"]],
  ["a", 10, ["a", "new", "b"]],
  ["output", 300, ["a", "b", "new"]],
])("a layer dropped from the middle of %s by %s pixels gives %s", (id, offset, expected) => {
  const net = chain("a", "b");
  const { x, y } = centreOf(layOut(net).get(id)!);
  expect(path(insertLayer(net, newLayer(net, "new"), nearestLink(net, { x, y: y + offset })))).toEqual(expected);
});

test.each([
  ["a", ["b", "c"]],
  ["b", ["a", "c"]],
  ["c", ["a", "b"]],
])("removing %s closes the gap", (id, expected) => {
  expect(path(removeLayer(chain("a", "b", "c"), id))).toEqual(expected);
});

test("a layer moves past its neighbours but not past the ends", () => {
  const net = chain("a", "b", "c");
  expect(path(moveLayer(net, "b", linkBeyond(net, "b", "up")!))).toEqual(["b", "a", "c"]);
  expect(path(moveLayer(net, "b", linkBeyond(net, "b", "down")!))).toEqual(["a", "c", "b"]);
  expect([linkBeyond(net, "a", "up"), linkBeyond(net, "c", "down")]).toEqual([undefined, undefined]);
});

test("a layer let go beside its own place stays there", () => {
  const net = chain("a", "b");
  expect(moveLayer(net, "a", { source: "a", target: "b" })).toBe(net);
});

test("appending to a network whose output is unwired wires it", () => {
  const net = { ...chain("a"), output: null };
  expect(path(insertLayer(net, newLayer(net, "b"), lastLink(net)))).toEqual(["a", "b"]);
});

test("a draft with a cycle, a branch and rubbish still gives every card its own place", () => {
  const layers = [{ id: "a", inputs: ["b"] }, { id: "b", inputs: ["a"] }, { id: "c", inputs: ["input"] }, null];
  const places = [...layOut(readArchitecture({ layers })).values()].map(({ x, y }) => `${x},${y}`);
  expect(new Set(places).size).toBe(6);
});
