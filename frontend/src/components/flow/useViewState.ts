import { replaceEqualDeep } from "@tanstack/react-query";
import type { Dimensions, Edge, EdgeChangeset, Node, NodeChangeset, SelectionChange, XYPosition } from "@xyflow/react";
import { type Dispatch, type SetStateAction, useMemo, useState } from "react";

export interface Selection {
  ids: string[];
  set: Dispatch<SetStateAction<string[]>>;
}

export function useSelection(): Selection {
  const [ids, set] = useState<string[]>([]);
  return { ids, set };
}

/** React Flow never deselects what has left the document, so that is dropped here. */
function select(ids: string[], changes: SelectionChange[], present: { id: string }[]): string[] {
  if (changes.length === 0) return ids;
  const [there, changed] = [new Set(present.map(({ id }) => id)), new Set(changes.map(({ id }) => id))];
  const kept = ids.filter((id) => there.has(id) && !changed.has(id));
  return [...kept, ...changes.filter((change) => change.selected).map((change) => change.id)];
}

/** Gives back the earlier object for each element that has not changed, so that React Flow does not draw it again. */
function keeper<E extends { id: string }>(): (elements: E[]) => E[] {
  let known = new Map<string, E>();
  return (elements) => {
    const kept = elements.map((element) => replaceEqualDeep(known.get(element.id), element));
    known = new Map(kept.map((element) => [element.id, element]));
    return kept;
  };
}

/**
 * Adds what only the screen cares about (sizes, selection, a drag in progress) to nodes and edges derived from a
 * document. The document hears of a move once, when it ends.
 */
export function useViewState<N extends Node>(
  nodes: N[],
  edges: Edge[],
  selection?: Selection,
  onMove?: (id: string, position: XYPosition) => void,
) {
  const [sizes, setSizes] = useState(new Map<string, Dimensions | undefined>());
  const [dragged, setDragged] = useState(new Map<string, XYPosition | undefined>());
  const [selectedEdges, setSelectedEdges] = useState<string[]>([]);
  const [lastSelection, setLastSelection] = useState(selection?.ids);
  const [keep] = useState(() => ({ nodes: keeper<N>(), edges: keeper<Edge>() }));
  const selectedNodes = useMemo(() => new Set(selection?.ids), [selection?.ids]);

  // A node that is selected by a key or a button takes over from any wire, or Delete would remove both.
  if (selection?.ids !== lastSelection) {
    setLastSelection(selection?.ids);
    if (selection?.ids.length === 1 && selectedEdges.length) setSelectedEdges([]);
  }

  // A wire that is drawn again has the same id, and must not come back selected.
  const drawn = selectedEdges.filter((id) => edges.some((edge) => edge.id === id));
  if (drawn.length < selectedEdges.length) setSelectedEdges(drawn);

  function onNodesChange(changes: NodeChangeset<N>) {
    const resized = changes.getByType("dimensions").map(({ id, dimensions }) => [id, dimensions] as const);
    if (resized.length) setSizes((known) => new Map([...known, ...resized]));

    const moves = changes.getByType("position");
    if (moves.length)
      setDragged(new Map(moves.filter((move) => move.dragging).map((move) => [move.id, move.position])));
    for (const { id, position, dragging } of moves) if (position && !dragging) onMove?.(id, position);

    const picks = changes.getByType("select");
    selection?.set((ids) => select(ids, picks, nodes));
  }

  function onEdgesChange(changes: EdgeChangeset) {
    const picks = changes.getByType("select");
    setSelectedEdges((ids) => select(ids, picks, edges));
  }

  return {
    nodes: useMemo(
      () =>
        keep.nodes(
          nodes.map((node) => ({
            ...node,
            measured: sizes.get(node.id),
            position: dragged.get(node.id) ?? node.position,
            dragging: dragged.has(node.id),
            selected: selectedNodes.has(node.id),
          })),
        ),
      [keep, nodes, sizes, dragged, selectedNodes],
    ),
    edges: useMemo(
      () => keep.edges(edges.map((edge) => ({ ...edge, selected: selectedEdges.includes(edge.id) }))),
      [keep, edges, selectedEdges],
    ),
    onNodesChange,
    onEdgesChange,
  };
}
