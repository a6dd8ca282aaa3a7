import { expect, test } from "vitest";

import { marked } from "./marks";
import { lineAt, PAGE, pageOf, pagesAround } from "./pages";

test("the pages that are held surround a line, and stay inside the log", () => {
  expect(pagesAround(null, 0)).toEqual([]);
  expect(pagesAround(null, PAGE + 1)).toEqual([0, 1]);
  expect(pagesAround(null, 10 * PAGE)).toEqual([7, 8, 9]);
  expect(pagesAround(pageOf(1), 10 * PAGE)).toEqual([0, 1, 2]);
  expect(pagesAround(pageOf(5 * PAGE), 10 * PAGE)).toEqual([3, 4, 5]);
  expect(pagesAround(pageOf(99 * PAGE), 10 * PAGE)).toEqual([7, 8, 9]);
});

test("the ends of the rail are the first and the last line", () => {
  expect([0, 0.5, 1].map((fraction) => lineAt(fraction, 11))).toEqual([1, 6, 11]);
});

test("a mark reaches across colours, and keeps them", () => {
  const parts = [
    { text: "Loss", colour: "red" },
    { text: ": 1, loss: 2", colour: "" },
  ];
  expect(marked(parts, "loss:", false).map(({ text, colour, marked }) => [text, colour, marked])).toEqual([
    ["Loss", "red", true],
    [":", "", true],
    [" 1, ", "", false],
    ["loss:", "", true],
    [" 2", "", false],
  ]);
});

test("what was searched for is text, and no pattern", () => {
  const marks = (needle: string) => marked([{ text: "a.b (x) A.B axb" }], needle, true).filter((each) => each.marked);
  expect(["a.b", "(x", "", "-"].map((needle) => marks(needle).map((each) => each.text))).toEqual([
    ["a.b"],
    ["(x"],
    [],
    [],
  ]);
});
