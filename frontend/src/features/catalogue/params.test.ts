import { expect, test } from "vitest";

import { columnsFor, spell, suiting } from "./columns";
import { applies, readNumber, readRecords, storedList, valueOf, withParam } from "./params";
import { translateCatalogue } from "./translate";
import type { Column, ParamSpec } from "./types";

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
  above: {},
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
  const wiring = { group: "Basic" as const, modules: [], min_inputs: 1, max_inputs: 1 };
  const layers = [{ name: "noise", title: "Noise", description: "Adds noise.", params: [rate], ...wiring }];
  const text = (path: string, english: string) => (path === "layers.noise.params.rate.title" ? "比例" : english);
  expect(translateCatalogue({ components: [], layers, presets: [] }, text).layers).toMatchObject([
    { title: "Noise", params: [{ title: "比例", description: "How fast." }] },
  ]);
});

test("a parameter applies only while the others, or their defaults, have the listed values", () => {
  const method: ParamSpec = { ...rate, name: "method", kind: "choice", default: "random" };
  const seed: ParamSpec = { ...rate, name: "seed", when: { method: ["random", "group"] } };
  const shown = [{}, { method: "group" }, { method: "time" }].map((params) => applies(seed, [method, seed], params));
  expect(shown).toEqual([true, true, false]);
});

test("a parameter may apply only while another is above a number", () => {
  const workers: ParamSpec = { ...rate, name: "workers", default: 1 };
  const strategy: ParamSpec = { ...rate, name: "strategy", above: { workers: 1 } };
  const tried = [{}, { workers: 1 }, { workers: "many" }, { workers: 2 }];
  expect(tried.map((params) => applies(strategy, [workers, strategy], params))).toEqual([false, false, false, true]);
});

test("emptying a list does not bring back a default that has items", () => {
  expect(storedList([], { ...rate, default: ["year"] })).toEqual([]);
  expect(storedList([], { ...rate, default: [] })).toBeUndefined();
  expect(storedList([], { ...rate, default: null, nullable: true })).toBeNull();
});

test("records that are not records become blank ones", () => {
  expect([readRecords([{ a: 1 }, 3, null, []]), readRecords("a")]).toEqual([[{ a: 1 }, {}, {}, {}], []]);
});

test("a picker offers the columns of its own port and types", () => {
  const left = [
    { name: "id", type: "id" },
    { name: "age", type: "integer" },
  ] as Column[];
  const right = [{ name: "city", type: "category" }] as Column[];
  const both = { columns: left, inputs: { left, right } };
  expect(columnsFor({ ...rate, port: "right" }, both)).toBe(right);
  expect(columnsFor({ ...rate, port: "right" }, { columns: left, inputs: { left } })).toEqual([]);
  expect(columnsFor(rate, both)).toBe(left);
  expect(suiting({ ...rate, types: ["integer", "number"] }, left)).toEqual([left[1]]);
});

test("an inserted name is quoted for its language", () => {
  expect([spell('6" pipe', "sql"), spell('6" pipe', "python")]).toEqual(['"6"" pipe"', '"6\\" pipe"']);
});
