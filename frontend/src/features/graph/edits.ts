import { withParam } from "@/features/catalogue/params";
import { freshId } from "@/lib/ids";

import type { Graph, GraphNode, Note, Position, Wire } from "./types";

export const CARD_WIDTH = 224;

// The limits of the stored format.
export const MOST_NODES = 500;
export const LONGEST_LABEL = 64;
export const LONGEST_NOTE = 10_000;
export const NOTE_SIZE = { width: 224, height: 120, least: 40, most: 5000 };

export function wireId({ source, source_port, target, target_port }: Wire): string {
  return `${source}.${source_port}:${target}.${target_port}`;
}

/** A note's id on the canvas and in a selection. No node's id has a colon. */
export function noteId({ id }: Pick<Note, "id">): string {
  return `note:${id}`;
}

export function newNode(graph: Graph, component: string, position: Position): GraphNode {
  const taken = graph.nodes.map((node) => node.id);
  return { id: freshId(component, taken), component, label: "", params: {}, position: rounded(position) };
}

export function addNode(graph: Graph, node: GraphNode): Graph {
  return { ...graph, nodes: [...graph.nodes, node] };
}

export function newNote(graph: Graph, position: Position): Note {
  const taken = graph.notes.map((note) => note.id);
  const { width, height } = NOTE_SIZE;
  return { id: freshId("note", taken), text: "", position: rounded(position), width, height };
}

export function addNote(graph: Graph, note: Note): Graph {
  return { ...graph, notes: [...graph.notes, note] };
}

export function changeNote(graph: Graph, id: string, change: Partial<Note>): Graph {
  return { ...graph, notes: graph.notes.map((note) => (note.id === id ? { ...note, ...change } : note)) };
}

/** Moves nodes and notes. If none has a new place, the graph is the same object, and so there is nothing to undo. */
export function move(graph: Graph, places: Map<string, Position>): Graph {
  function placed<T extends { position: Position }>(item: T, id: string): T {
    const position = rounded(places.get(id) ?? item.position);
    const stays = !places.has(id) || (position.x === item.position.x && position.y === item.position.y);
    return stays ? item : { ...item, position };
  }
  const nodes = graph.nodes.map((node) => placed(node, node.id));
  const notes = graph.notes.map((note) => placed(note, noteId(note)));
  const same =
    nodes.every((node, at) => node === graph.nodes[at]) && notes.every((note, at) => note === graph.notes[at]);
  return same ? graph : { ...graph, nodes, notes };
}

export function setParam(graph: Graph, id: string, name: string, value: unknown): Graph {
  return changeNode(graph, id, (node) => ({ ...node, params: withParam(node.params, name, value) }));
}

export function setLabel(graph: Graph, id: string, label: string): Graph {
  return changeNode(graph, id, (node) => ({ ...node, label }));
}

/** Removes notes and nodes, with their wires, and wires named by `wireId`. */
export function remove(graph: Graph, ids: string[], wires: string[] = []): Graph {
  const gone = new Set([...ids, ...wires]);
  return {
    ...graph,
    nodes: graph.nodes.filter((node) => !gone.has(node.id)),
    edges: graph.edges.filter((wire) => ![wire.source, wire.target, wireId(wire)].some((id) => gone.has(id))),
    notes: graph.notes.filter((note) => !gone.has(noteId(note))),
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
