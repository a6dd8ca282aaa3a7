import { notifications } from "@mantine/notifications";
import { useTranslation } from "react-i18next";
import { useNavigate } from "react-router";

import { freeSpot } from "@/components/flow/geometry";
import type { CanvasView } from "@/components/flow/useCanvasView";
import { useClipboard } from "@/components/flow/useClipboard";
import type { ComponentSpec } from "@/features/catalogue/types";
import { addNote, MOST_NODES, newNote, NOTE_SIZE, noteId } from "@/features/graph/edits";
import { duplicate, fragmentOf, paste, readFragment } from "@/features/graph/fragments";
import { arranged, boxesOf, grow, type Grown, outputFor, placeBelow } from "@/features/graph/placing";
import { architectureParam, nodeOf } from "@/features/graph/ports";
import type { Graph } from "@/features/graph/types";
import { useCanEdit } from "@/lib/project";
import { useProjectPaths } from "@/lib/route";

import { useEditing } from "./editing";

export type CanvasActions = ReturnType<typeof useCanvasActions>;

/** What buttons, keys and the clipboard do to the pipeline and to what is `selected` in it. */
export function useCanvasActions(selected: string[], view: CanvasView) {
  const { t } = useTranslation();
  const navigate = useNavigate();
  const to = useProjectPaths();
  const editable = useCanEdit();
  const { pipelineId, catalogue, graph, edit, remove } = useEditing();
  const refuse = (message: string) => void notifications.show({ color: "yellow", message });
  const node = selected.length === 1 ? nodeOf(graph, selected[0]) : undefined;

  /** Makes an edit that adds something, and selects that. */
  function add(make: (graph: Graph) => Grown | undefined, { focus = true } = {}) {
    edit((now) => {
      const grown = make(now);
      if (!grown) return now;
      if (Math.max(grown.graph.nodes.length, grown.graph.notes.length) > MOST_NODES) {
        refuse(t("build.full", { most: MOST_NODES }));
        return now;
      }
      view.show(grown.ids, { focus });
      return grown.graph;
    });
  }

  function copy(): string | null {
    const fragment = fragmentOf(graph, selected);
    return fragment.nodes.length + fragment.notes.length ? JSON.stringify(fragment, null, 2) : null;
  }

  function pasteText(text: string) {
    const fragment = readFragment(text);
    if (fragment) add((now) => paste(now, fragment, view.aim()));
    else refuse(t("build.nothingToPaste"));
  }

  useClipboard({ copy, cut: () => remove(selected), paste: editable ? pasteText : undefined });

  return {
    /** The selected node, if the selection is one node. */
    node,
    add,
    /** Adds a component under the selected node, and wires it there if it fits. */
    follow: (spec: ComponentSpec) =>
      add((now) => {
        const end = outputFor(catalogue, node, spec);
        return grow(catalogue, now, spec, placeBelow(now, end?.node), end);
      }),
    addNote: () =>
      add(
        (now) => {
          const { width, height } = NOTE_SIZE;
          const { x, y } = view.aim();
          const note = newNote(now, freeSpot({ x: x - width / 2, y: y - height / 2, width, height }, boxesOf(now)));
          return { graph: addNote(now, note), ids: [noteId(note)] };
        },
        { focus: false },
      ),
    duplicate: () => add((now) => duplicate(now, selected)),
    arrange: () => {
      edit((now) => arranged(catalogue, now, selected));
      if (selected.length < 2) view.fit();
    },
    /** Opens a node's layers. Says whether it has any. */
    openLayers: (id: string): boolean => {
      const has = architectureParam(catalogue, nodeOf(graph, id)) !== undefined;
      if (has) void navigate(to.layers(pipelineId, id));
      return has;
    },
  };
}
