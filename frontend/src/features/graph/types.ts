import type { Schemas } from "@/api/client";

export type Graph = Schemas["Graph"];
export type GraphNode = Schemas["Node"];
export type Wire = Schemas["Edge"];
export type Position = Schemas["Position"];
export type Analysis = Schemas["Analysis"];
