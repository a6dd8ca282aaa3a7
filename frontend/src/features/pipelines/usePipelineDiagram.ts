import { useCallback, useMemo } from "react";
import { useTranslation } from "react-i18next";

import type { ComponentNode, Marks } from "@/features/graph/components/ComponentCard";
import { noteId } from "@/features/graph/edits";
import { useDiagram } from "@/features/graph/useDiagram";
import { useReason } from "@/features/runs/useReason";

import type { NoteNode } from "./components/NoteCard";
import { useEditing } from "./editing";

export type PipelineNode = ComponentNode | NoteNode;

/** The draft's notes, nodes and wires, marked with what analysis and the latest runs say. */
export function usePipelineDiagram(aimedWire: string | undefined) {
  const { t } = useTranslation();
  const reasonOf = useReason();
  const { catalogue, graph, analysis, warnings, runs } = useEditing();
  const { outcomes } = runs;
  const marks = useCallback(
    (id: string): Marks => {
      const { state, stale } = outcomes.get(id) ?? {};
      return {
        summary: analysis?.nodes[id]?.summary,
        problems: analysis?.problems.filter((problem) => problem.node === id),
        warnings: warnings.filter((warning) => warning.node === id).map((warning) => warning.message),
        state: state?.state,
        progress: state?.progress,
        cached: state?.cached,
        reason: state && (state.message || reasonOf(state)),
        stale,
      };
    },
    [analysis, warnings, outcomes, reasonOf],
  );
  const { nodes, edges } = useDiagram(catalogue, graph, marks);
  return {
    nodes: useMemo<PipelineNode[]>(() => {
      const notes = graph.notes.map((note): NoteNode => ({
        id: noteId(note),
        type: "note",
        position: note.position,
        ariaLabel: t("notes.note"),
        data: { note },
      }));
      return [...notes, ...nodes];
    }, [graph.notes, nodes, t]),
    edges: useMemo(
      () => edges.map((edge) => (edge.id === aimedWire ? { ...edge, style: AIMED } : edge)),
      [edges, aimedWire],
    ),
  };
}

const AIMED = { stroke: "var(--mantine-primary-color-filled)", strokeWidth: 4 };
