import { expect, test } from "vitest";

import { hasEntry, isLitter, placesOf, startFor } from "./modelFiles";

test("a predict.py counts at the top, or in the one folder", () => {
  const choices = [["predict.py", "w.pt"], ["m/predict.py", "m/w.pt"], ["m/predict.py", "w.pt"], ["m/x/predict.py"]];
  expect(choices.map(hasEntry)).toEqual([true, true, false, false]);
});

test("hidden files and caches are left out", () => {
  expect(["m/.env", ".git/HEAD", "m/__pycache__/a.pyc", "m/a.b.py"].map(isLitter)).toEqual([true, true, true, false]);
});

test("the start of a predict.py names the model's file within the chosen place", () => {
  const paths = ["log.txt", 'best/deep/my "m".joblib', "last.pt"];
  expect(placesOf(paths)).toEqual(["best/", "best/deep/", ...paths]);
  expect(startFor(paths, "best/")).toContain(String.raw`joblib.load(folder / "deep/my \"m\".joblib")`);
  expect(startFor(paths, "last.pt")).toContain('torch.load(folder / "last.pt"');
});
