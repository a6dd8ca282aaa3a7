import { expect, test } from "vitest";

import { EMPTY_FORM, nameFrom, namesIn, requestOf } from "./importForm";

const FORM = { ...EMPTY_FORM, name: " net " };

test("a file's name becomes a model's", () => {
  expect(["My model (2).onnx", "_a.tar.gz", "模型.txt"].map(nameFrom)).toEqual(["My-model-2", "a", ""]);
});

test("commas part names only where there is one line", () => {
  expect(["a, b", "tench, Tinca\r\ncat\n", " "].map(namesIn)).toEqual([["a", "b"], ["tench, Tinca", "cat"], null]);
});

test("what was typed for images is sent only if the model takes images", () => {
  const typed = { ...FORM, width: 8, height: 6, mean: "[0.5, 0.4, 0.3]", metrics: "f=1 = 0.5\n", shapes: "x=1x3" };
  expect(requestOf(typed)).toMatchObject({
    name: "net",
    metrics: { "f=1": 0.5 },
    options: { image: null, shapes: { x: [1, 3] } },
  });
  const image = { width: 8, height: 6, mean: [0.5, 0.4, 0.3], std: null };
  expect(requestOf({ ...typed, takes: "images" })?.options.image).toMatchObject(image);
});

test("nothing is sent while a field cannot be read", () => {
  const faults = [{ metrics: "auc = 0,9" }, { shapes: "1, 3" }, { name: "" }, { takes: "columns" as const }];
  expect(faults.map((fault) => requestOf({ ...FORM, ...fault }))).toEqual(faults.map(() => undefined));
});
