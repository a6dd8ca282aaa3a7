import { afterEach, expect, test, vi } from "vitest";

import { arrange } from "./arrange";
import { type Box, freeSpot, neighbour } from "./geometry";
import { History } from "./history";
import { search } from "./search";
import { nameOf } from "./useShortcuts";

afterEach(() => void vi.useRealTimers());

/** A text with a history. Each `edit` is an event of its own. */
function open() {
  vi.useFakeTimers();
  const history = new History<string>();
  let text = "";
  const write = (more: string, key?: string) => {
    history.record(text, key);
    text += more;
  };
  const edit = async (more: string, key?: string, pause = 100) => {
    await vi.advanceTimersByTimeAsync(pause);
    write(more, key);
  };
  return { history, write, edit, undo: () => (text = history.undo(text)), redo: () => (text = history.redo(text)) };
}

test("typing in one field is one step, until a pause or another field", async () => {
  const { edit, undo } = open();
  for (const letter of "abc") await edit(letter, "name");
  await edit("d", "name", 5000);
  await edit("e", "other");
  await edit("f");
  await edit("g");
  expect([undo(), undo(), undo(), undo(), undo(), undo()]).toEqual(["abcdef", "abcde", "abcd", "abc", "", ""]);
});

test("edits in one event are one step", async () => {
  const { edit, write, undo } = open();
  await edit("a");
  write("b");
  write("c");
  expect(undo()).toBe("a");
});

test("redo goes forward until a new edit, which starts a step even in the same field", async () => {
  const { history, edit, undo, redo } = open();
  await edit("a");
  await edit("b", "name");
  expect([undo(), redo(), redo(), undo()]).toEqual(["a", "ab", "ab", "a"]);
  await edit("c", "name");
  expect([history.canRedo, undo()]).toEqual([false, "a"]);
});

test("only the last 200 steps are kept", async () => {
  const { edit, undo } = open();
  for (let step = 0; step < 250; step++) await edit("x");
  expect(Array.from({ length: 250 }, undo).at(-1)).toHaveLength(50);
});

const box = (id: string, x = 0, y = 0): Box => ({ id, x, y, width: 224, height: 56 });
const links = (...pairs: string[]) =>
  pairs.map((pair) => ({ source: pair.split(">")[0]!, target: pair.split(">")[1]! }));

test("an arranged graph flows down, keeps its corner, and has no card on another", () => {
  const wires = links("a>b", "a>constructor", "b>d", "constructor>d", "a>d", "d>gone");
  const places = arrange(
    ["d", "constructor", "b", "a"].map((id) => box(id, 80, 160)),
    wires,
  );
  expect(["a", "b", "constructor", "d"].map((id) => places.get(id)!.y)).toEqual([160, 272, 272, 384]);
  expect(Math.min(...[...places.values()].map(({ x }) => x))).toBe(80);
  expect(Math.abs(places.get("b")!.x - places.get("constructor")!.x)).toBeGreaterThan(224);
});

test("a cycle can be arranged", () => {
  const places = arrange([box("a"), box("b")], links("a>b", "b>a", "a>a"));
  expect(Math.abs(places.get("a")!.y - places.get("b")!.y)).toBe(112);
});

test("a free spot is past every card in its row", () => {
  expect(freeSpot(box("new", 3, 0), [box("b", 256), box("a"), box("c", 512, 112)])).toEqual({ x: 512, y: 0 });
});

test("the neighbour below is the one in line, not the one far to the side", () => {
  const [from, ...others] = [box("from"), box("aside", 256, 112), box("under", 0, 224)];
  const found = (["down", "right", "up"] as const).map((way) => neighbour(others, from, way)?.id);
  expect(found).toEqual(["under", "aside", undefined]);
});

test("search puts titles before keywords, and those before descriptions", () => {
  const items = [
    { title: "Auto", description: "Tries trees too." },
    { title: "Forest", keywords: "bagged trees" },
    { title: "Boosted trees" },
    { title: "Scale" },
  ];
  expect(search(items, " TREES").map((item) => item.title)).toEqual(["Boosted trees", "Forest", "Auto"]);
  expect(search(items, "trees bag").map((item) => item.title)).toEqual(["Forest"]);
});

test("keystrokes have one name on every system", () => {
  const none = { ctrlKey: false, metaKey: false, altKey: false, shiftKey: false };
  const strokes = [
    { key: "Z", metaKey: true, shiftKey: true },
    { key: "z", ctrlKey: true },
    { key: "?", shiftKey: true },
  ];
  expect(strokes.map((stroke) => nameOf({ ...none, ...stroke }))).toEqual(["mod+shift+z", "mod+z", "?"]);
});
