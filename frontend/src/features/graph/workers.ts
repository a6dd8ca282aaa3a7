import type { Graph } from "./types";

/** How many workers a run of the graph has: as many as the node that asks for the most. */
export function workersOf(graph: Graph): number {
  return Math.max(1, ...graph.nodes.map(({ params }) => Number(params.workers)).filter(Number.isInteger));
}
