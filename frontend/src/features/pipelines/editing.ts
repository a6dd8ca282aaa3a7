import { useOutletContext } from "react-router";

import type { Catalogue, Problem } from "@/features/catalogue/types";
import type { Analysis, Graph } from "@/features/graph/types";

import type { CanvasRuns } from "./useCanvasRuns";

/** What the pipeline's canvas and its layer editors share, so that moving between them keeps the draft. */
export interface Editing {
  pipelineId: string;
  catalogue: Catalogue;
  graph: Graph;
  /** The latest analysis, which may trail the graph by a moment. */
  analysis: Analysis | undefined;
  analysisError: Error | null;
  /** The analysis's warnings, and those of runs whose nodes have not been edited since. */
  warnings: Problem[];
  runs: CanvasRuns;
  /** Edits with one `key` that follow each other closely, such as keystrokes, are undone together. */
  edit: (change: (graph: Graph) => Graph, key?: string) => void;
  /** Deletes notes and nodes, with their wires, and wires named by `wireId`. */
  remove: (nodes: string[], wires?: string[]) => void;
}

export function useEditing(): Editing {
  return useOutletContext<Editing>();
}
