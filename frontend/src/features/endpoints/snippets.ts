import type { Schemas } from "@/api/client";
import { isNumeric } from "@/lib/columns";

import { curlCommand, curlWith, KEY_VARIABLE, type Row, shellQuote } from "./request";
import { type Tensor, toInputs } from "./tensors";

export type Address = Pick<Schemas["EndpointOut"], "name" | "url" | "predict_url" | "grpc_url">;

/** What the form holds. `files` names a file for each column of images. */
export type Ask =
  | { kind: "row"; fields: Pick<Schemas["Field"], "name" | "type">[]; row: Row; files: Map<string, string> }
  | { kind: "tensors"; tensors: Tensor[] }
  | { kind: "file"; name: string };

type Values = Exclude<Ask, { kind: "file" }>;

export const CLIENTS = ["curl", "python", "tritonHttp", "tritonGrpc", "tensorflow"] as const;
export type ClientName = (typeof CLIENTS)[number];

export const REQUEST_FILE = "request.json";
const LONGEST_BODY = 20_000;

/** Only the plain protocol takes a file. */
export function clientsFor(ask: Ask): readonly ClientName[] {
  return ask.kind === "file" ? ["curl", "python"] : CLIENTS;
}

/** Whether curl reads the body from REQUEST_FILE, because it is too long to show. */
export function needsRequestFile(ask: Ask): boolean {
  if (ask.kind !== "tensors") return false;
  return ask.tensors.some(({ values }) => values === undefined) || bodyOf(ask.tensors).length > LONGEST_BODY;
}

export function bodyOf(tensors: Tensor[]): string {
  return JSON.stringify({ inputs: toInputs(tensors) });
}

/** Without a key, the snippet reads one from the environment. */
export function snippet(client: ClientName, address: Address, key: string | undefined, ask: Ask): string {
  if (client === "curl") return curl(address, key, ask);
  if (ask.kind === "file") {
    const body = `data=Path(${literal(ask.name)}).read_bytes()`;
    return program(key, ["from pathlib import Path"], post(address.predict_url, body, ', "content-type": "text/csv"'));
  }
  if (client === "tritonHttp" || client === "tritonGrpc") return triton(client === "tritonGrpc", address, key, ask);
  const forTensorflow = client === "tensorflow";
  const url = forTensorflow
    ? `${address.url}/v1/models/${encodeURIComponent(address.name)}:predict`
    : address.predict_url;
  if (ask.kind === "tensors") {
    const entries = ask.tensors.map((each): Entry => [
      each.name,
      each.values === undefined ? `${array(each)}.tolist()` : literal(each.values),
    ]);
    const imports = ask.tensors.some(({ values }) => values === undefined) ? ["import numpy as np"] : [];
    return program(key, imports, [dictionary("inputs", entries), ...post(url, 'json={"inputs": inputs}')]);
  }
  const entries = ask.fields.map(({ name }): Entry => {
    const file = ask.files.get(name);
    if (file === undefined) return [name, literal(ask.row[name])];
    const content = `base64.b64encode(Path(${literal(file)}).read_bytes()).decode()`;
    return [name, forTensorflow ? `{"b64": ${content}}` : content];
  });
  return program(key, ask.files.size ? ["import base64", "from pathlib import Path"] : [], [
    dictionary("row", entries),
    ...post(url, `json={"${forTensorflow ? "instances" : "rows"}": [row]}`),
  ]);
}

function curl({ predict_url: url }: Address, key: string | undefined, ask: Ask): string {
  // With "./" in front, a file that is called "-" is not taken for standard input.
  const sending = (type: string, name: string) => curlWith(url, key, type, `--data-binary ${shellQuote(`@./${name}`)}`);
  if (ask.kind === "file") return sending("text/csv", ask.name);
  if (ask.kind === "row") {
    const [image] = ask.files.values();
    if (image === undefined || ask.fields.length > 1) return curlCommand(url, key, ask.row, ask.files);
    return sending(`image/${/\.(png|webp|gif|bmp|tiff|avif)$/i.exec(image)?.[1]?.toLowerCase() ?? "jpeg"}`, image);
  }
  const body = needsRequestFile(ask) ? `@${REQUEST_FILE}` : shellQuote(bodyOf(ask.tensors));
  return curlWith(url, key, "application/json", `-d ${body}`);
}

function triton(grpc: boolean, address: Address, key: string | undefined, ask: Values): string {
  const [scheme, place] = address.url.split("://");
  const target = grpc ? literal(address.grpc_url) : `${literal(place)}${scheme === "https" ? ", ssl=True" : ""}`;
  const output = grpc ? "output.name" : 'output["name"]';
  const imports = [
    ...(ask.kind === "row" && ask.files.size ? ["from pathlib import Path"] : []),
    "import numpy as np",
    `import tritonclient.${grpc ? "grpc" : "http"} as triton`,
    "from tritonclient.utils import np_to_triton_dtype",
  ];
  return program(key, imports, [
    dictionary("arrays", arrays(ask)),
    "inputs = []",
    "for name, array in arrays.items():",
    "    datatype = np_to_triton_dtype(array.dtype)",
    "    inputs.append(triton.InferInput(name, array.shape, datatype))",
    "    inputs[-1].set_data_from_numpy(array)",
    "",
    `client = triton.InferenceServerClient(${target})`,
    `result = client.infer(${literal(address.name)}, inputs, headers={"authorization": f"Bearer {key}"})`,
    `for output in result.get_response()${grpc ? ".outputs" : '["outputs"]'}:`,
    `    print(${output}, result.as_numpy(${output}))`,
  ]);
}

/** A name, and Python for its value. */
type Entry = [string, string];

/** A column is a tensor of one value. What is missing is NaN among numbers, and otherwise empty text. */
function arrays(ask: Values): Entry[] {
  if (ask.kind === "tensors") return ask.tensors.map((tensor) => [tensor.name, array(tensor)]);
  return ask.fields.map((field) => {
    const [file, value] = [ask.files.get(field.name), ask.row[field.name]];
    if (file !== undefined) return [field.name, `np.array([Path(${literal(file)}).read_bytes()], object)`];
    if (value === null) return [field.name, isNumeric(field) ? "np.array([np.nan])" : 'np.array([""], object)'];
    const dtype = typeof value === "number" ? "float" : typeof value === "boolean" ? "bool" : "object";
    return [field.name, `np.array([${literal(value)}], ${dtype})`];
  });
}

function array({ dtype, shape, values }: Tensor): string {
  const type = dtype === "bytes" ? "object" : dtype === "bool" ? "bool" : `np.${dtype}`;
  if (values !== undefined) return `np.array(${literal(values)}, ${type})`;
  return dtype === "bytes" ? `np.full(${literal(shape)}, "", object)` : `np.zeros(${literal(shape)}, ${type})`;
}

function dictionary(variable: string, entries: Entry[]): string {
  return [`${variable} = {`, ...entries.map(([name, value]) => `    ${literal(name)}: ${value},`), "}"].join("\n");
}

function post(url: string, body: string, moreHeaders = ""): string[] {
  return [
    "response = requests.post(",
    `    ${literal(url)},`,
    `    headers={"authorization": f"Bearer {key}"${moreHeaders}},`,
    `    ${body},`,
    ")",
    "print(response.text)",
    "response.raise_for_status()",
  ];
}

function program(key: string | undefined, imports: string[], lines: string[]): string {
  const all = [
    ...imports,
    ...(key ? [] : ["import os"]),
    ...(lines.includes("print(response.text)") ? ["import requests"] : []),
  ];
  const isStandard = (line: string) => /\b(base64|os|pathlib)\b/.test(line);
  const standard = all
    .filter(isStandard)
    .toSorted((a, b) => Number(a.startsWith("from")) - Number(b.startsWith("from")));
  const setUp = `key = ${key ? literal(key) : `os.environ["${KEY_VARIABLE}"]`}`;
  const paragraphs = [standard, all.filter((line) => !isStandard(line)), [setUp, ...lines]];
  return `${paragraphs.flatMap((each) => (each.length ? [each.join("\n")] : [])).join("\n\n")}\n`;
}

/** A value of JSON in Python, whose strings take every escape that `JSON.stringify` writes. */
export function literal(value: unknown): string {
  if (value == null) return "None";
  if (typeof value === "boolean") return value ? "True" : "False";
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  if (typeof value !== "object") return JSON.stringify(value);
  const entries = Object.entries(value).map(([name, item]) => `${literal(name)}: ${literal(item)}`);
  return `{${entries.join(", ")}}`;
}
