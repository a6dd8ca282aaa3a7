import type { Schemas } from "@/api/client";

export interface Input {
  name: string;
  /** A tensor's, which takes a column for each of its values in a row. */
  shape?: number[];
}

/** A dataset's columns as a model sees them. */
export function columnsOf(kind: string, columns: Pick<Schemas["Column"], "name" | "distinct">[]): string[] {
  if (kind === "table") return columns.map(({ name }) => name);
  const isSplit = columns.some(({ name, distinct }) => name === "split" && distinct > 0);
  return ["image", "label", "path", ...(isSplit ? ["split"] : [])];
}

/** The inputs that no column of the same name feeds. The site may still match them, by looser rules. */
export function openInputs({ inputs, tensors }: Schemas["Manifest"], columns: string[]): Input[] {
  const present = new Set(columns);
  const isOneValue = (shape: number[]) => shape.slice(1).every((length) => length === 1);
  return tensors
    ? tensors.inputs.filter(({ name, shape }) => !present.has(name) || !isOneValue(shape))
    : inputs.filter(({ name }) => !present.has(name));
}
