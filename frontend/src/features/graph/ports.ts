import type { Catalogue, ComponentSpec, ParamSpec } from "@/features/catalogue/types";

import type { Graph, GraphNode, Wire } from "./types";

export function specOf(catalogue: Catalogue, node: GraphNode | undefined): ComponentSpec | undefined {
  return catalogue.components.find((spec) => spec.name === node?.component);
}

/** A node's title, numbered where several nodes use one component. */
export function titleOf(catalogue: Catalogue, graph: Graph, id: string): string {
  const node = graph.nodes.find((other) => other.id === id);
  if (!node) return id;
  const title = specOf(catalogue, node)?.title ?? node.component;
  const alike = graph.nodes.filter((other) => other.component === node.component);
  return alike.length > 1 ? `${title} ${alike.indexOf(node) + 1}` : title;
}

/** The types at a wire's two ends. */
export function endTypes(catalogue: Catalogue, graph: Graph, wire: Wire) {
  const spec = (id: string) =>
    specOf(
      catalogue,
      graph.nodes.find((node) => node.id === id),
    );
  return {
    gives: spec(wire.source)?.outputs.find((port) => port.name === wire.source_port)?.type,
    takes: spec(wire.target)?.inputs.find((port) => port.name === wire.target_port)?.type,
  };
}

export function fits(catalogue: Catalogue, graph: Graph, wire: Wire): boolean {
  const { gives, takes } = endTypes(catalogue, graph, wire);
  return wire.source !== wire.target && gives !== undefined && gives === takes;
}

/** Every wire that could feed one input. */
export function possibleWires(catalogue: Catalogue, graph: Graph, target: string, port: string): Wire[] {
  return graph.nodes
    .flatMap((node) =>
      (specOf(catalogue, node)?.outputs ?? []).map((output) => ({
        source: node.id,
        source_port: output.name,
        target,
        target_port: port,
      })),
    )
    .filter((wire) => fits(catalogue, graph, wire));
}

/** The parameter that holds a node's layers, if it has one. */
export function architectureParam(catalogue: Catalogue, node: GraphNode | undefined): ParamSpec | undefined {
  return specOf(catalogue, node)?.params.find((param) => param.kind === "architecture");
}
