import type { Schemas } from "@/api/client";

export type Results = Schemas["Results"];
export type Report = Schemas["Report"];
export type Curve = Schemas["ClassCurve"];

/** The run that findings belong to, and what its nodes are called. */
export interface Source {
  runId: string;
  titleOf: (node: string) => string;
}
