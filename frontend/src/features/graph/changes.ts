import { applies, valueOf } from "@/features/catalogue/params";
import type { Catalogue } from "@/features/catalogue/types";

import { wireId } from "./edits";
import { reach, specOf } from "./ports";
import type { Graph, GraphNode } from "./types";

/** JSON in which the order of keys, and where a network's layers are drawn, make no difference. */
export function canonical(value: unknown): string {
  return JSON.stringify(value, (_, part: unknown) => {
    if (typeof part !== "object" || part === null || Array.isArray(part)) return part;
    const entries = Object.entries(part).filter(([key, item]) => key !== "position" || typeof item !== "object");
    return Object.fromEntries(entries.sort(([a], [b]) => (a < b ? -1 : 1)));
  });
}

/** The names of the parameters that matter to a node and differ from those that it had. */
export function changedParams(catalogue: Catalogue, now: GraphNode, before: GraphNode): string[] {
  const specs = specOf(catalogue, now)?.params ?? [];
  return specs
    .filter((spec) => applies(spec, specs, now.params))
    .filter((spec) => canonical(valueOf(now.params, spec)) !== canonical(valueOf(before.params, spec)))
    .map((spec) => spec.name);
}

function inputsOf(graph: Graph): Map<string, string[]> {
  const inputs = new Map(graph.nodes.map((node) => [node.id, [] as string[]]));
  for (const wire of graph.edges) inputs.get(wire.target)?.push(wireId(wire));
  inputs.forEach((wires) => wires.sort());
  return inputs;
}

/** The nodes whose results in a run no longer follow from the graph: those edited since, and all that they feed. */
export function staleSince(catalogue: Catalogue, graph: Graph, ran: Graph): Set<string> {
  const before = new Map(ran.nodes.map((node) => [node.id, node]));
  const [inputs, inputsBefore] = [inputsOf(graph), inputsOf(ran)];
  const defaults = new Map(ran.parameters?.map((parameter) => [parameter.name, parameter.default]));
  const reset = graph.parameters?.filter((parameter) => defaults.get(parameter.name) !== parameter.default) ?? [];

  function edited(node: GraphNode): boolean {
    const was = before.get(node.id);
    if (was?.component !== node.component) return true;
    // A run's copy names the version that "latest" was.
    const pinned = (name: string) => name === "version" && node.params.version == null;
    return (
      changedParams(catalogue, node, was).some((name) => !pinned(name)) ||
      inputs.get(node.id)?.join() !== inputsBefore.get(node.id)?.join() ||
      reset.some(({ name }) => new RegExp(`\\$\\{\\s*${name}\\b`).test(JSON.stringify(node.params)))
    );
  }
  const edits = graph.nodes.filter(edited).map((node) => node.id);
  return reach(graph, edits, "down");
}
