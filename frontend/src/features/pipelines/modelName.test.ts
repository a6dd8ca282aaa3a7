import { expect, test } from "vitest";

import { suggestModelName } from "./modelName";

test.each([
  ["breast_cancer", "breast_cancer"],
  ["Café sales (2024)", "Cafe-sales-2024"],
  ["_draft", "draft"],
  ["企鹅", "model"],
])("the dataset %s suggests the model name %s", (dataset, name) => {
  expect(suggestModelName(dataset)).toBe(name);
});
