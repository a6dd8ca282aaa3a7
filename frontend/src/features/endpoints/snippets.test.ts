import { execFileSync } from "node:child_process";

import { expect, test } from "vitest";

import { literal, snippet } from "./snippets";
import { readTensor, type Spec, suitsATable, toInputs } from "./tensors";

const ADDRESS = { name: "m", url: "https://host/ml", predict_url: "https://host/ml/p", grpc_url: "host:1" };

const spec = (shape: number[], dtype: Spec["dtype"] = "float32"): Spec => ({ name: "x", dtype, shape });

test("Python reads any value back as it was", () => {
  const texts = [
    "O'Brien",
    '"""',
    "back\\slash\\",
    "two\nlines\r",
    "{key}",
    "企鹅 🐧",
    "\u0000\u2028\u007f",
    "\\N{DASH}",
  ];
  const value = { texts, numbers: [-1.5e-7, 1e21, 3], others: [true, false, null], '"); x("': [[]] };
  const script = "import ast, json, sys; print(json.dumps(ast.literal_eval(sys.stdin.buffer.read().decode())))";
  expect(JSON.parse(execFileSync("python3", ["-c", script], { input: literal(value), encoding: "utf8" }))).toEqual(
    value,
  );
});

test.each(["-", "it's $(a) 猫.csv"])("curl is given the file %j by its path", (name) => {
  const command = snippet("curl", ADDRESS, "key", { kind: "file", name });
  const shown = execFileSync("sh", ["-c", `curl() { printf '%s\\n' "$@"; }; ${command}`], { encoding: "utf8" });
  expect(shown.split("\n").slice(-3, -1)).toEqual(["--data-binary", `@./${name}`]);
});

test("Triton's client gets an address without a scheme, and TLS where the site has it", () => {
  const code = snippet("tritonHttp", ADDRESS, "key", { kind: "tensors", tensors: [] });
  expect(code).toContain('InferenceServerClient("host/ml", ssl=True)');
});

test.each([
  ["[[1, 2], [3]]", "ragged"],
  ["[1, [2]]", "ragged"],
  ["[1, 2", "notJson"],
  ["[9007199254740993]", "inexact"],
])("the tensor %s is refused as %s", (text, fault) => {
  expect(readTensor(spec([-1], "int64"), text)).toBe(fault);
});

test("an empty field stands for zeros, unless they are too many", () => {
  const read = readTensor(spec([-1, 2], "bool"), " ");
  expect(typeof read !== "string" && toInputs([read])).toEqual({ x: [[false, false]] });
  expect(readTensor(spec([-1, 3, 4096, 4096]), "")).toBe("tooLarge");
});

test.each([
  [[[-1, 2, 3]], true],
  [[[-1], [-1, 1]], true],
  [[[-1], [-1, 2]], false],
  [[[-1, -1]], false],
  [[[3, 2]], false],
])("a file for inputs of the shapes %j: %j", (shapes, suits) => {
  expect(suitsATable(shapes.map((shape) => spec(shape)))).toBe(suits);
});
