import type { Schemas } from "@/api/client";

export type Spec = Schemas["TensorSpec"];

/** Without `values`, it is all zeros. */
export interface Tensor {
  name: string;
  dtype: Spec["dtype"];
  shape: number[];
  values?: unknown;
}

export type Fault = "notJson" | "ragged" | "inexact" | "tooLarge";

const MOST_TYPED = 256;
const MOST_ZEROS = 2 ** 21;
/** Pooling needs an image of more than one pixel. */
const IMAGE_SIDE = 32;

export function sizeOf(shape: number[]): number {
  return shape.reduce((size, length) => size * length, 1);
}

/** The shape with a length for each free axis. */
export function usualShape({ shape }: Spec): number[] {
  return shape.map((length, axis) => (length >= 0 ? length : axis > 0 && shape.length >= 4 ? IMAGE_SIDE : 1));
}

export function zeros(dtype: Spec["dtype"], [length, ...rest]: number[]): unknown {
  if (length === undefined) return dtype === "bytes" ? "" : dtype === "bool" ? false : 0;
  return new Array<unknown>(length).fill(zeros(dtype, rest));
}

/** What the form starts with: nothing, where the zeros would be too many to edit. */
export function exampleText(spec: Spec): string {
  const shape = usualShape(spec);
  return sizeOf(shape) > MOST_TYPED ? "" : JSON.stringify(zeros(spec.dtype, shape)).replaceAll(",", ", ");
}

/** Null if its lists are not all of one length. */
export function shapeOf(values: unknown): number[] | null {
  if (!Array.isArray(values)) return [];
  const [first = [], ...others] = values.map(shapeOf);
  const agree = first && others.every((shape) => shape?.join() === first.join());
  return agree ? [values.length, ...first] : null;
}

/** Whether the shape and the values suit the model is for the endpoint to say. */
export function readTensor(spec: Spec, text: string): Tensor | Fault {
  const { name, dtype } = spec;
  if (!text.trim())
    return sizeOf(usualShape(spec)) > MOST_ZEROS ? "tooLarge" : { name, dtype, shape: usualShape(spec) };
  let values: unknown;
  try {
    values = JSON.parse(text);
  } catch {
    return "notJson";
  }
  const shape = shapeOf(values);
  if (!shape) return "ragged";
  const numbers = [values].flat(shape.length).filter((value) => typeof value === "number");
  const isRounded = (value: number) => !Number.isFinite(value) || (dtype.includes("int") && Math.abs(value) >= 2 ** 53);
  return numbers.some(isRounded) ? "inexact" : { name, dtype, shape, values };
}

export function toInputs(tensors: Tensor[]): Record<string, unknown> {
  return Object.fromEntries(
    tensors.map(({ name, dtype, shape, values }) => [name, values === undefined ? zeros(dtype, shape) : values]),
  );
}

/** A file can feed a column to each input, or all of its columns to the only one. */
export function suitsATable(specs: Spec[]): boolean {
  const hasRows = ({ shape: [rows, ...row] }: Spec) => rows === -1 && !row.includes(-1);
  const isColumn = ({ shape }: Spec) => shape.length <= 2 && sizeOf(shape.slice(1)) === 1;
  return specs.every(hasRows) && (specs.length === 1 || specs.every(isColumn));
}
