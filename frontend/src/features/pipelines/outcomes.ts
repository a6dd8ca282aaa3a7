import type { Catalogue, Problem } from "@/features/catalogue/types";
import { staleSince } from "@/features/graph/changes";
import type { Graph } from "@/features/graph/types";
import type { Run } from "@/features/runs/api/runs";

export interface NodeOutcome {
  run: Run;
  state: Run["nodes"][string];
  stale: boolean;
}

/** Of runs, newest first, those that still speak for a node: back to the last one of the whole pipeline. */
export function speaking<R extends Pick<Run, "up_to">>(runs: R[]): R[] {
  const whole = runs.findIndex((run) => run.up_to === null);
  return whole < 0 ? runs : runs.slice(0, whole + 1);
}

/** Each node's state in the newest of these runs that had it. */
export function outcomesOf(catalogue: Catalogue, graph: Graph, runs: Run[]): Map<string, NodeOutcome> {
  const outcomes = new Map<string, NodeOutcome>();
  for (const run of runs) {
    const stale = staleSince(catalogue, graph, run.graph);
    // A new node may have been given the id of a deleted one.
    const components = new Map(run.graph.nodes.map((node) => [node.id, node.component]));
    for (const { id, component } of graph.nodes) {
      const state = components.get(id) === component && run.nodes[id];
      if (state && !outcomes.has(id)) outcomes.set(id, { run, state, stale: stale.has(id) });
    }
  }
  return outcomes;
}

/** Adds what runs warned of, unless it is out of date or analysis says the same. */
export function withRunWarnings(warnings: Problem[], outcomes: Map<string, NodeOutcome>): Problem[] {
  const fromRuns = [...outcomes].flatMap(([node, { state, stale }]) =>
    [...new Set(stale ? [] : state.warnings)]
      .filter((message) => !warnings.some((known) => known.node === node && known.message === message))
      .map((message) => ({ message, node, port: null, param: null, layer: null })),
  );
  return [...warnings, ...fromRuns];
}
