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
  const among = (elements: { id: string }[], id: string) => elements.some((element) => element.id === id);
  const kept = ids.filter((id) => among(present, id) && !among(changes, id));
  return [...kept, ...changes.filter((change) => change.selected).map((change) => change.id)];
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
  const selectedNodes = selection?.ids;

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
    // A wire that is drawn again has the same id, and must not come back selected.
    const removed = changes
      .getByType("remove")
      .map(({ id }): SelectionChange => ({ id, type: "select", selected: false }));
    const picks = [...changes.getByType("select"), ...removed];
    setSelectedEdges((ids) => select(ids, picks, edges));
  }

  return {
    nodes: useMemo(
      () =>
        nodes.map((node) => ({
          ...node,
          measured: sizes.get(node.id),
          position: dragged.get(node.id) ?? node.position,
          dragging: dragged.has(node.id),
          selected: selectedNodes?.includes(node.id) ?? false,
        })),
      [nodes, sizes, dragged, selectedNodes],
    ),
    edges: useMemo(
      () => edges.map((edge) => ({ ...edge, selected: selectedEdges.includes(edge.id) })),
      [edges, selectedEdges],
    ),
    onNodesChange,
    onEdgesChange,
  };
}
