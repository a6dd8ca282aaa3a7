import { expect, test } from "vitest";

import { type Architecture, lastLink, possibleSources, readArchitecture, type Sheet } from "./architecture";
import { blocksAlong, endsOf, groupLayers, renameBlock, ungroup, withSheet } from "./blocks";
import { copyText, paste } from "./clipboard";
import { insertLayer, linkBeyond, moveLayer, newLayer, removeLayer, renameLayer } from "./edits";
import { centreOf, LAYER_WIDTH, layOut, nearestLink } from "./layout";
import { flopsText } from "./wording";

/** From words such as "c<a,b". A bare id follows the word before it, and the last is the output. */
function draw(text: string): Architecture {
  const words = text.split(" ").map((word) => word.split("<") as [string, string?]);
  const layers = words.map(([id, inputs], index) => ({
    id,
    layer: "dense",
    inputs: inputs?.split(",") ?? [words[index - 1]?.[0] ?? "input"],
  }));
  return readArchitecture({ layers, output: words.at(-1)![0] });
}

/** What the output computes, as nested calls. */
function formula({ layers, output }: Sheet, id = output): string {
  const layer = layers.find((one) => one.id === id);
  return layer ? `${id}(${layer.inputs.map((input) => formula({ layers, output }, input)).join()})` : String(id);
}

const SKIP = draw("a b c sum<a,c");

test("appended layers have distinct ids, none of them an end's", () => {
  const append = (net: Sheet, kind: string) => insertLayer(net, newLayer(net, kind), lastLink(net));
  const net = ["dense", "dense", "output"].reduce(append, readArchitecture(null));
  expect(formula(net)).toBe("output_2(dense_2(dense(input)))");
  expect(formula(append({ ...draw("a"), output: null }, "b"))).toBe("b(a(input))");
});

test.each([
  ["input", -200, "b(a(new(input)))"],
  ["a", -10, "b(a(new(input)))"],
  ["a", 10, "b(new(a(input)))"],
  ["output", 300, "new(b(a(input)))"],
])("a layer dropped from the middle of %s by %s pixels gives %s", (id, offset, expected) => {
  const net = draw("a b");
  const { x, y } = centreOf(layOut(net).corners.get(id)!);
  const link = nearestLink(net, layOut(net), { x, y: y + offset });
  expect(formula(insertLayer(net, newLayer(net, "new"), link))).toBe(expected);
});

test("a layer put on a skip connection keeps that wire's place among the inputs", () => {
  const net = insertLayer(SKIP, newLayer(SKIP, "new"), { source: "a", target: "sum" });
  expect(formula(net)).toBe("sum(new(a(input)),c(b(a(input))))");
});

test.each([
  [["a"], "sum(input,c(b(input)))"],
  [["c"], "sum(a(input),b(a(input)))"],
  [["b", "c"], "sum(a(input))"],
  [["sum"], "a(input)"],
])("removing %s closes the gap", (ids, expected) => {
  expect(formula(ids.reduce<Sheet>(removeLayer, SKIP))).toBe(expected);
});

test("a layer moves past its neighbours but not past the ends", () => {
  const net = draw("a b c");
  expect(formula(moveLayer(net, "b", linkBeyond(net, "b", "up")!))).toBe("c(a(b(input)))");
  expect(formula(moveLayer(net, "b", linkBeyond(net, "b", "down")!))).toBe("b(c(a(input)))");
  expect([linkBeyond(net, "a", "up"), linkBeyond(net, "c", "down")]).toEqual([undefined, undefined]);
  expect(moveLayer(net, "a", { source: "a", target: "b" })).toBe(net);
});

test("a branch's only layer can move to the other branch", () => {
  const net = moveLayer(draw("a b sum<a,b"), "b", { source: "a", target: "sum" });
  expect(formula(net)).toBe("sum(b(a(input)),a(input))");
});

test("wires follow a renamed layer, and none may lead back up", () => {
  expect(formula(renameLayer(SKIP, "a", "z"))).toBe("sum(z(input),c(b(z(input))))");
  expect(possibleSources(SKIP, "c")).toEqual(["input", "a", "b"]);
});

test("a skip connection passes beside the cards that it skips", () => {
  const { corners, routes } = layOut(SKIP);
  const { bends } = routes.find(({ source, target }) => source === "a" && target === "sum")!;
  for (const { x, y } of ["b", "c"].map((id) => centreOf(corners.get(id)!))) {
    expect(Math.abs(bends.find((bend) => bend.y === y)!.x - x)).toBeGreaterThan(LAYER_WIDTH / 2);
  }
});

test("a draft with cycles, a branch and rubbish still gives every card its own place", () => {
  const layers = [...draw("a<b b<a constructor<input,gone self<self").layers, null];
  const places = [...layOut(readArchitecture({ layers, blocks: [null] })).corners.values()];
  expect(new Set(places.map(({ x, y }) => `${x},${y}`)).size).toBe(7);
});

function grouped(): Architecture {
  const { sheet, block } = groupLayers(SKIP, SKIP, ["b", "c", "sum"])!;
  return withSheet(SKIP, undefined, sheet, [block]);
}

test("layers with one way in and one way out become a block, and unpack again", () => {
  const net = grouped();
  expect([formula(net), formula(net.blocks[0]!)]).toEqual(["block(a(input))", "sum(input,c(b(input)))"]);
  const unpacked = withSheet(net, undefined, ungroup(net, net.layers[1]!, net.blocks[0]!));
  expect([formula(unpacked), unpacked.blocks]).toEqual([formula(SKIP), []]);
  expect([endsOf(SKIP, ["a", "b"]), endsOf(SKIP, ["c", "sum"]), endsOf(SKIP, [])]).toEqual([null, null, null]);
});

test("unpacking writes out each repetition and its skip connection", () => {
  const use = { ...draw("use").layers[0]!, params: { repeat: 2, skip: true } };
  const once = "add(f(input),input)";
  expect(formula(ungroup({ layers: [use], output: "use" }, use, { name: "b", ...draw("f") }))).toBe(
    `add_2(f_2(${once}),${once})`,
  );
});

test("a renamed block is still found by the layers that use it", () => {
  const entered = blocksAlong(renameBlock(grouped(), "block", "stage"), ["block", "b"]);
  expect(entered.map((block) => block.name)).toEqual(["stage"]);
});

test("pasted layers stand on the wire under new ids, and share a block that is the same", () => {
  const net = grouped();
  const pasted = paste(net, net, copyText(net, net, ["a", "block"])!, lastLink(net))!;
  expect([formula(pasted.sheet), pasted.blocks]).toEqual(["block_2(a_2(block(a(input))))", []]);
  for (const text of ["", "null", "{}", "dense"]) expect(paste(net, net, text, lastLink(net))).toBeNull();
});

test("a pasted block does not replace another of its name", () => {
  const [from, into] = [grouped(), withSheet(grouped(), "block", draw("other"))];
  const { sheet, blocks } = paste(into, into, copyText(from, from, ["block"])!, lastLink(into))!;
  expect(blocks.map((block) => [block.name, formula(block)])).toEqual([["block_2", formula(from.blocks[0]!)]]);
  expect(sheet.layers.map((layer) => layer.params.block)).toEqual([undefined, "block", "block_2"]);
});

test("operations are rounded to three digits", () => {
  expect([0, 999, 1250, 999_999, 3.2e9].map(flopsText).join()).toBe(
    "0 FLOPs,999 FLOPs,1.25 kFLOPs,1 MFLOPs,3.2 GFLOPs",
  );
});
