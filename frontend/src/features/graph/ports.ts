import type { Catalogue, ComponentSpec, ParamSpec } from "@/features/catalogue/types";

import type { End, Graph, GraphNode, Wire } from "./types";

export function specOf(catalogue: Catalogue, node: GraphNode | undefined): ComponentSpec | undefined {
  return catalogue.components.find((spec) => spec.name === node?.component);
}

export function nodeOf(graph: Graph, id: string | undefined): GraphNode | undefined {
  return graph.nodes.find((node) => node.id === id);
}

/** Each node's label, or else its component's title, numbered where several would be alike. */
export function titlesOf(catalogue: Catalogue, graph: Graph): Map<string, string> {
  const alike = new Map<string, string[]>();
  for (const node of graph.nodes) {
    const title = node.label.trim() || (specOf(catalogue, node)?.title ?? node.component);
    alike.set(title, [...(alike.get(title) ?? []), node.id]);
  }
  return new Map(
    [...alike].flatMap(([title, ids]) => ids.map((id, at) => [id, ids.length > 1 ? `${title} ${at + 1}` : title])),
  );
}

export function titleOf(catalogue: Catalogue, graph: Graph, id: string): string {
  return titlesOf(catalogue, graph).get(id) ?? id;
}

export function typeAt(catalogue: Catalogue, graph: Graph, { node, port, side }: End): string | undefined {
  const spec = specOf(catalogue, nodeOf(graph, node));
  return (side === "source" ? spec?.outputs : spec?.inputs)?.find((one) => one.name === port)?.type;
}

/** The types at a wire's two ends. */
export function endTypes(catalogue: Catalogue, graph: Graph, wire: Wire) {
  return {
    gives: typeAt(catalogue, graph, { node: wire.source, port: wire.source_port, side: "source" }),
    takes: typeAt(catalogue, graph, { node: wire.target, port: wire.target_port, side: "target" }),
  };
}

export function fits(catalogue: Catalogue, graph: Graph, wire: Wire): boolean {
  const { gives, takes } = endTypes(catalogue, graph, wire);
  return wire.source !== wire.target && gives !== undefined && gives === takes;
}

/** The wire from an end to a port on the opposite side of another node. */
export function joining(end: End, node: string, port: string): Wire {
  return end.side === "source"
    ? { source: end.node, source_port: end.port, target: node, target_port: port }
    : { source: node, source_port: port, target: end.node, target_port: end.port };
}

/** The names of a component's ports that could take the other end of a wire. */
export function portsFor(spec: ComponentSpec | undefined, side: End["side"], type: string | undefined): string[] {
  const ports = (side === "source" ? spec?.inputs : spec?.outputs) ?? [];
  return ports.filter((port) => port.type === type).map((port) => port.name);
}

/** Every wire of the right type between one port and the other nodes. */
export function possibleWires(catalogue: Catalogue, graph: Graph, end: End): Wire[] {
  const type = typeAt(catalogue, graph, end);
  return graph.nodes
    .filter((node) => node.id !== end.node)
    .flatMap((node) => portsFor(specOf(catalogue, node), end.side, type).map((port) => joining(end, node.id, port)));
}

export function feeding(graph: Graph, node: string, port: string): Wire | undefined {
  return graph.edges.find((wire) => wire.target === node && wire.target_port === port);
}

/** These nodes, and all that the wires lead to from them (`down`) or to them (`up`). */
export function reach(graph: Graph, ids: Iterable<string>, way: "up" | "down"): Set<string> {
  const [from, to] = way === "down" ? (["source", "target"] as const) : (["target", "source"] as const);
  const found = new Set(ids);
  // A set's iterator also visits what is added on the way.
  for (const id of found) for (const wire of graph.edges) if (wire[from] === id) found.add(wire[to]);
  return found;
}

/** The parameter that holds a node's layers, if it has one. */
export function architectureParam(catalogue: Catalogue, node: GraphNode | undefined): ParamSpec | undefined {
  return specOf(catalogue, node)?.params.find((param) => param.kind === "architecture");
}
