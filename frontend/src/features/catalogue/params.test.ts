import { expect, test } from "vitest";

import { readNumber, valueOf, withParam } from "./params";
import { translateCatalogue } from "./translate";
import type { ParamSpec } from "./types";

const rate: ParamSpec = {
  name: "rate",
  title: "Rate",
  description: "How fast.",
  kind: "number",
  default: 0.5,
  required: false,
  nullable: false,
  minimum: 0,
  maximum: null,
  choices: null,
  when: {},
  advanced: false,
};

test("only a parameter that is left out takes its default", () => {
  expect([{}, { rate: 0 }, { rate: null }].map((params) => valueOf(params, rate))).toEqual([0.5, 0, null]);
});

test("clearing a field leaves the parameter out, or stores null where null is allowed", () => {
  expect(withParam({ rate: 1, seed: 2 }, "rate", readNumber(" ", rate))).toStrictEqual({ seed: 2 });
  expect(readNumber("", { ...rate, nullable: true })).toBeNull();
});

test("numbers may use exponents, and anything else is kept for the analysis to mark", () => {
  expect(["1e-3", "-2", "fast", "1e999"].map((text) => readNumber(text, rate))).toEqual([0.001, -2, "fast", "1e999"]);
});

test("text with no translation stays as the server sent it", () => {
  const layers = [{ name: "noise", title: "Noise", description: "Adds noise.", params: [rate] }];
  const text = (path: string, english: string) => (path === "layers.noise.params.rate.title" ? "比例" : english);
  expect(translateCatalogue({ components: [], layers }, text).layers).toMatchObject([
    { title: "Noise", params: [{ title: "比例", description: "How fast." }] },
  ]);
});
