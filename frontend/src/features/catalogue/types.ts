import type { Schemas } from "@/api/client";

export type Catalogue = Schemas["Catalogue"];
export type ComponentSpec = Schemas["ComponentSpec"];
export type LayerSpec = Schemas["LayerSpec"];
export type ParamSpec = Schemas["ParamSpec"];
export type PortSpec = Schemas["PortSpec"];
export type Problem = Schemas["Problem"];
export type Params = Record<string, unknown>;
export type Column = Schemas["Column"];

/** The columns that reach a node: by its first table, and by port. An empty list means that they are not known. */
export type Upstream = Pick<Schemas["NodeAnalysis"], "columns" | "inputs">;
