import { withParam } from "@/features/catalogue/params";
import { freshId } from "@/lib/ids";

import type { Graph, GraphNode, Position, Wire } from "./types";

export const CARD_WIDTH = 224;

const ROW_PITCH = 112;

export function wireId({ source, source_port, target, target_port }: Wire): string {
  return `${source}.${source_port}:${target}.${target_port}`;
}

export function newNode(graph: Graph, component: string, position: Position): GraphNode {
  const taken = graph.nodes.map((node) => node.id);
  return { id: freshId(component, taken), component, label: "", params: {}, position: rounded(position) };
}

export function addNode(graph: Graph, node: GraphNode): Graph {
  return { ...graph, nodes: [...graph.nodes, node] };
}

/** A free place under the lowest card. */
export function placeBelow(graph: Graph): Position {
  const lowest = graph.nodes.toSorted((a, b) => b.position.y - a.position.y)[0];
  return lowest ? { x: lowest.position.x, y: lowest.position.y + ROW_PITCH } : { x: 0, y: 0 };
}

export function moveNode(graph: Graph, id: string, position: Position): Graph {
  return changeNode(graph, id, (node) => ({ ...node, position: rounded(position) }));
}

export function setParam(graph: Graph, id: string, name: string, value: unknown): Graph {
  return changeNode(graph, id, (node) => ({ ...node, params: withParam(node.params, name, value) }));
}

/** Removes nodes, with their wires, and wires named by `wireId`. */
export function remove(graph: Graph, nodes: string[], wires: string[] = []): Graph {
  const gone = (wire: Wire) =>
    nodes.includes(wire.source) || nodes.includes(wire.target) || wires.includes(wireId(wire));
  return {
    ...graph,
    nodes: graph.nodes.filter((node) => !nodes.includes(node.id)),
    edges: graph.edges.filter((wire) => !gone(wire)),
  };
}

export function disconnect(graph: Graph, node: string, port: string): Graph {
  return { ...graph, edges: graph.edges.filter((wire) => wire.target !== node || wire.target_port !== port) };
}

/** An input takes one wire, so a new one replaces the old. */
export function connect(graph: Graph, wire: Wire): Graph {
  return { ...graph, edges: [...disconnect(graph, wire.target, wire.target_port).edges, wire] };
}

function changeNode(graph: Graph, id: string, change: (node: GraphNode) => GraphNode): Graph {
  return { ...graph, nodes: graph.nodes.map((node) => (node.id === id ? change(node) : node)) };
}

function rounded({ x, y }: Position): Position {
  return { x: Math.round(x), y: Math.round(y) };
}
