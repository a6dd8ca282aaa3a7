import { bounds, freeSpot } from "@/components/flow/geometry";
import { freshId } from "@/lib/ids";

import { connect, LONGEST_LABEL, LONGEST_NOTE, NOTE_SIZE, noteId } from "./edits";
import { boxesOf, type Grown } from "./placing";
import type { Graph, Position, Wire } from "./types";

/** Some nodes and notes, with the wires between them, as a pipeline of their own. */
export function fragmentOf(graph: Graph, ids: string[]): Graph {
  const chosen = new Set(ids);
  return {
    format: 1,
    nodes: graph.nodes.filter((node) => chosen.has(node.id)),
    edges: graph.edges.filter((wire) => chosen.has(wire.source) && chosen.has(wire.target)),
    notes: graph.notes.filter((note) => chosen.has(noteId(note))),
  };
}

type Fields = Record<string, unknown>;

const isObject = (value: unknown): value is Fields =>
  typeof value === "object" && value !== null && !Array.isArray(value);
const objects = (value: unknown): Fields[] => (Array.isArray(value) ? value.filter(isObject) : []);
const text = (value: unknown, longest = LONGEST_LABEL) =>
  typeof value === "string" ? [...value].slice(0, longest).join("") : "";
const within = (value: unknown, least: number, most: number, usual: number) =>
  typeof value === "number" ? Math.min(most, Math.max(least, value)) : usual;

function position(value: unknown, row: number): Position {
  const { x, y } = isObject(value) ? value : ({} as Fields);
  return { x: within(x, -1e6, 1e6, 0), y: within(y, -1e6, 1e6, 112 * row) };
}

/** What the clipboard holds, made fit to store, or null if it is no part of a pipeline. An exported file is one too. */
export function readFragment(clipboard: string): Graph | null {
  let parsed: unknown;
  try {
    parsed = JSON.parse(clipboard);
  } catch {
    return null;
  }
  if (!isObject(parsed) || (parsed.format ?? 1) !== 1) return null;
  const nodes = objects(parsed.nodes).map((node, row) => ({
    id: text(node.id),
    component: text(node.component),
    label: text(node.label),
    params: isObject(node.params) ? node.params : {},
    position: position(node.position, row),
  }));
  const edges = objects(parsed.edges).map((wire) => ({
    source: text(wire.source),
    source_port: text(wire.source_port),
    target: text(wire.target),
    target_port: text(wire.target_port),
  }));
  const notes = objects(parsed.notes).map((note, row) => ({
    id: text(note.id),
    text: text(note.text, LONGEST_NOTE),
    position: position(note.position, row),
    width: within(note.width, NOTE_SIZE.least, NOTE_SIZE.most, NOTE_SIZE.width),
    height: within(note.height, NOTE_SIZE.least, NOTE_SIZE.most, NOTE_SIZE.height),
  }));
  const sound = nodes.every((node) => node.id && node.component) && nodes.length + notes.length > 0;
  return sound ? { format: 1, nodes, edges, notes } : null;
}

function renamer(taken: { id: string }[]): (id: string) => string {
  const used = new Set(taken.map(({ id }) => id));
  return (id) => {
    const fresh = freshId(used.has(id) || !id ? id.replace(/_\d+$/, "") || "copy" : id, used);
    used.add(fresh);
    return fresh;
  };
}

/** Adds a fragment with ids of its own, around `middle` or right of it. `inputs` lead from the graph into the fragment. */
export function paste(graph: Graph, fragment: Graph, middle: Position, inputs: Wire[] = []): Grown {
  const box = bounds(boxesOf(fragment));
  const corner = freeSpot({ ...box, x: middle.x - box.width / 2, y: middle.y - box.height / 2 }, boxesOf(graph));
  const shifted = ({ x, y }: Position) => ({ x: x - box.x + corner.x, y: y - box.y + corner.y });
  const [nodeName, noteName] = [renamer(graph.nodes), renamer(graph.notes)];
  const nodes = fragment.nodes.map((node) => ({ ...node, id: nodeName(node.id), position: shifted(node.position) }));
  const notes = fragment.notes.map((note) => ({ ...note, id: noteName(note.id), position: shifted(note.position) }));

  const ids = new Map(fragment.nodes.map((node, at) => [node.id, nodes[at]!.id]));
  const wires = [...fragment.edges.filter((wire) => ids.has(wire.source)), ...inputs]
    .filter((wire) => ids.has(wire.target))
    .map((wire) => ({ ...wire, source: ids.get(wire.source) ?? wire.source, target: ids.get(wire.target)! }));
  const grown = { ...graph, nodes: [...graph.nodes, ...nodes], notes: [...graph.notes, ...notes] };
  return { graph: wires.reduce(connect, grown), ids: [...nodes.map((node) => node.id), ...notes.map(noteId)] };
}

/** A copy beside the original and fed by the same nodes, which is how a second branch begins. */
export function duplicate(graph: Graph, ids: string[]): Grown | undefined {
  const fragment = fragmentOf(graph, ids);
  const boxes = boxesOf(fragment);
  if (boxes.length === 0) return undefined;
  const { x, y, width, height } = bounds(boxes);
  const inputs = graph.edges.filter((wire) => ids.includes(wire.target) && !ids.includes(wire.source));
  return paste(graph, fragment, { x: x + 1.5 * width + 32, y: y + height / 2 }, inputs);
}
