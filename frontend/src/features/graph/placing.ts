import { arrange, type Link } from "@/components/flow/arrange";
import { CARD_HEIGHT } from "@/components/flow/Card";
import { type Box, freeSpot } from "@/components/flow/geometry";
import type { Catalogue, ComponentSpec } from "@/features/catalogue/types";

import { addNode, CARD_WIDTH, connect, move, newNode, noteId } from "./edits";
import { endTypes, joining, nodeOf, portsFor, reach, specOf, typeAt } from "./ports";
import type { End, Graph, GraphNode, Position, Wire } from "./types";

const ROW_PITCH = 112;
const CARD = { width: CARD_WIDTH, height: CARD_HEIGHT };

/** A graph, and the ids of what is new in it. */
export interface Grown {
  graph: Graph;
  ids: string[];
}

const boxOf = ({ id, position }: GraphNode): Box => ({ id, ...position, ...CARD });

export function boxesOf({ nodes, notes }: Graph): Box[] {
  const papers = notes.map((note) => ({ id: noteId(note), ...note.position, width: note.width, height: note.height }));
  return [...nodes.map(boxOf), ...papers];
}

/** The corner of a card whose middle is at this point. */
export function cornerAt({ x, y }: Position): Position {
  return { x: x - CARD_WIDTH / 2, y: y - CARD_HEIGHT / 2 };
}

/** A free place in the row under a node, or else under the lowest one. */
export function placeBelow(graph: Graph, id?: string): Position {
  const above = nodeOf(graph, id) ?? graph.nodes.toSorted((a, b) => b.position.y - a.position.y)[0];
  const wanted = above ? { x: above.position.x, y: above.position.y + ROW_PITCH } : { x: 0, y: 0 };
  return freeSpot({ ...wanted, ...CARD }, boxesOf(graph));
}

/** Adds a node. Given an `end`, it is wired there by its first port that fits. */
export function grow(catalogue: Catalogue, graph: Graph, spec: ComponentSpec, position: Position, end?: End): Grown {
  const node = newNode(graph, spec.name, position);
  const [port] = end ? portsFor(spec, end.side, typeAt(catalogue, graph, end)) : [];
  const added = addNode(graph, node);
  return { graph: end && port ? connect(added, joining(end, node.id, port)) : added, ids: [node.id] };
}

/** The output of a node that a component would follow: the first that fits its first input, or else any other. */
export function outputFor(catalogue: Catalogue, node: GraphNode | undefined, spec: ComponentSpec): End | undefined {
  const [port] = spec.inputs.flatMap((input) => portsFor(specOf(catalogue, node), "target", input.type));
  return node && port ? { node: node.id, port, side: "source" } : undefined;
}

/** The input and the output by which a component could stand in the middle of a wire. */
export function passage(catalogue: Catalogue, graph: Graph, spec: ComponentSpec, wire: Wire) {
  const { gives, takes } = endTypes(catalogue, graph, wire);
  const [[input], [output]] = [portsFor(spec, "source", gives), portsFor(spec, "target", takes)];
  return input && output ? { input, output } : undefined;
}

/** Puts a node into a wire that it fits, and moves what follows down if there is no room. */
export function splice(catalogue: Catalogue, graph: Graph, spec: ComponentSpec, wire: Wire): Grown | undefined {
  const ports = passage(catalogue, graph, spec, wire);
  const [source, target] = [nodeOf(graph, wire.source), nodeOf(graph, wire.target)];
  if (!ports || !source || !target) return undefined;
  const y = source.position.y + ROW_PITCH;
  const lack = Math.max(0, y + ROW_PITCH - target.position.y);
  const following = reach(graph, [target.id], "down");
  const lower = graph.nodes.filter(
    (node) => following.has(node.id) || node.position.y >= Math.max(y, target.position.y),
  );
  const roomy = move(graph, new Map(lower.map(({ id, position }) => [id, { x: position.x, y: position.y + lack }])));

  const node = newNode(graph, spec.name, freeSpot({ x: target.position.x, y, ...CARD }, boxesOf(roomy)));
  const halves = [
    { ...wire, target: node.id, target_port: ports.input },
    { ...wire, source: node.id, source_port: ports.output },
  ];
  return { graph: halves.reduce(connect, addNode(roomy, node)), ids: [node.id] };
}

/** Lays out the nodes with these ids, or all of them if that is fewer than two. Notes stay where they are. */
export function arranged(catalogue: Catalogue, graph: Graph, ids: string[]): Graph {
  const chosen = graph.nodes.filter((node) => ids.includes(node.id));
  const place = (id: string, side: "inputs" | "outputs", name: string) =>
    specOf(catalogue, nodeOf(graph, id))?.[side].findIndex((port) => port.name === name) ?? 0;
  const wires = graph.edges.map((wire): Link => ({
    ...wire,
    ports: [place(wire.source, "outputs", wire.source_port), place(wire.target, "inputs", wire.target_port)],
  }));
  return move(graph, arrange((chosen.length > 1 ? chosen : graph.nodes).map(boxOf), wires));
}
