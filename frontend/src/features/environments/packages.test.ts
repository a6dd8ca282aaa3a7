import { expect, test } from "vitest";

import { packagesOf } from "./packages";

test("the packages that were asked for come first, however they were spelt", () => {
  const versions = ["jax==0.6.0", "numpy==2.3.1", "scikit-learn==1.9.0", "torch==2.13.0+cpu"];
  expect(packagesOf(["Scikit_Learn>=1", "torch[opt]"], versions)).toEqual([
    { name: "scikit-learn", version: "1.9.0", asked: true },
    { name: "torch", version: "2.13.0+cpu", asked: true },
    { name: "jax", version: "0.6.0", asked: false },
    { name: "numpy", version: "2.3.1", asked: false },
  ]);
});
