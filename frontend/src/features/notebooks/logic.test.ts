import { expect, test } from "vitest";

import { gpusAreTaken, presetsFor, roomFor } from "./sizes";
import { parseSource, sourceText } from "./sources";
import { inUnits, roughly, spansUpTo } from "./spans";

const A100 = { model: "A100", simulated: false, memory_gb: 80, total: 16, most_on_a_node: 8 };
const OFFER = { max_cpus: 64, max_memory_gb: 512, gpu_models: [A100] };
const NO_LIMITS = { cpus: null, memory_gb: null, user_gpus: null, user_cpus: null, user_memory_gb: null };

function standing(use: object, limits: object = {}) {
  const idle = { guaranteed: 4, borrow_limit: null, monthly_hours: null, held: 0, borrowed: 0, hours_this_month: 0 };
  return {
    quota: { ...NO_LIMITS, gpus: [], storage_gb: null, priority_ceiling: 0, ...limits },
    gpus: [{ gpu_model: "A100", ...idle, ...use }],
  };
}

const sizes = (...args: Parameters<typeof presetsFor>) =>
  presetsFor(...args).map(({ size, allowed }) => [size.cpus, size.memoryGb, size.gpus, allowed]);

test("the room is the least of the largest node, the guarantee and each limit", () => {
  expect(roomFor(OFFER)).toEqual({ cpus: 64, memoryGb: 512, gpus: 8 });
  expect(roomFor(OFFER, standing({}, { cpus: 32, user_cpus: 8 }))).toEqual({ cpus: 8, memoryGb: 512, gpus: 4 });
  expect(roomFor(OFFER, standing({}, { user_gpus: 0.5 })).gpus).toBe(0.5);
  expect(roomFor(OFFER, standing({ monthly_hours: 0 })).gpus).toBe(0);
  expect(roomFor({ max_cpus: 0, max_memory_gb: 0, gpu_models: [] }).cpus).toBe(Infinity);
});

test("presets shrink to a small machine, and those that become alike are offered once", () => {
  expect(sizes({ cpus: 4, memoryGb: 15.5, gpus: 0 }, false)).toEqual([
    [1, 3, 0, true],
    [2, 7, 0, true],
  ]);
  expect(sizes({ cpus: 0.5, memoryGb: 1, gpus: 0 }, false)).toEqual([[0.5, 1, 0, true]]);
});

test("a preset with more GPUs than the quota allows is shown but not allowed", () => {
  expect(sizes({ cpus: 64, memoryGb: 512, gpus: 0.5 }, true).slice(2)).toEqual([
    [1, 8, 0.25, true],
    [4, 16, 1, false],
  ]);
});

test("GPUs are taken once the guarantee has no room for the size", () => {
  const two = { cpus: 1, memoryGb: 4, gpus: 2, gpuModel: "" };
  expect([2, 3].map((held) => gpusAreTaken(two, standing({ held })))).toEqual([false, true]);
  expect(gpusAreTaken({ ...two, gpus: 0 }, standing({ held: 4 }))).toBe(false);
});

test("a source survives the address, and nothing else is taken for one", () => {
  for (const source of [
    { kind: "dataset", id: "a1", version: 3 },
    { kind: "tracked_run", id: "b2" },
  ] as const) {
    expect(parseSource(sourceText(source))).toEqual(source);
  }
  for (const text of [null, "model:a1", "run:", "run:../x", "dataset:a1:x"]) expect(parseSource(text)).toBeUndefined();
});

test("lengths of time are written in the largest unit that divides them", () => {
  expect([172_800, 5400, 45].map(inUnits)).toEqual([
    { amount: 2, unit: "day" },
    { amount: 90, unit: "minute" },
    { amount: 45, unit: "second" },
  ]);
  expect(spansUpTo(5400, 20, 900)).toEqual([20, 900, 1800, 3600, 5400]);
  expect([3598, 3500, 14_390, 100.7, -3].map(roughly)).toEqual([3600, 3480, 14_400, 100, 1]);
});
