import type { Schemas } from "@/api/client";

export type Catalogue = Schemas["Catalogue"];
export type ComponentSpec = Schemas["ComponentSpec"];
export type LayerSpec = Schemas["LayerSpec"];
export type ParamSpec = Schemas["ParamSpec"];
export type PortSpec = Schemas["PortSpec"];
export type Problem = Schemas["Problem"];
export type Params = Record<string, unknown>;
