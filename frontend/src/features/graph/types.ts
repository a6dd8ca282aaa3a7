import type { Schemas } from "@/api/client";

export type Graph = Schemas["Graph"];
export type GraphNode = Schemas["Node"];
export type Wire = Schemas["Edge"];
export type Position = Schemas["Position"];
export type Analysis = Schemas["Analysis"];
export type Note = Schemas["Note"];

/** One end of a wire that is yet to be drawn. */
export interface End {
  node: string;
  port: string;
  side: "source" | "target";
}
