import { useQueries, type UseQueryResult } from "@tanstack/react-query";
import { useMemo } from "react";

import type { Catalogue } from "@/features/catalogue/types";
import type { Graph } from "@/features/graph/types";
import { type Run, runQuery, useRuns, useStartRun } from "@/features/runs/api/runs";
import { useRunHardware } from "@/features/runs/useRunHardware";
import { useProjectId } from "@/lib/route";

import { type NodeOutcome, outcomesOf, speaking } from "./outcomes";

const RECENT = 8;

export interface CanvasRuns {
  latest: Run | undefined;
  outcomes: Map<string, NodeOutcome>;
  starting: boolean;
  /** Runs up to a node, or else everything, on the hardware that the toolbar shows. */
  start: (upTo?: string) => void;
}

const loaded = (results: UseQueryResult<Run>[]) => results.flatMap((result) => result.data ?? []);

/** What the pipeline's latest runs say about the nodes on the canvas, whoever started them. */
export function useCanvasRuns(
  pipelineId: string,
  catalogue: Catalogue,
  graph: Graph,
  save: () => Promise<void>,
): CanvasRuns {
  const listed = useRuns(useProjectId(), { pipeline_id: pipelineId, limit: RECENT });
  const recent = listed.isPlaceholderData ? [] : (listed.data?.items ?? []);
  const runs = useQueries({ queries: speaking(recent).map((run) => runQuery(run.id)), combine: loaded });
  const [choice] = useRunHardware(pipelineId);
  const { mutate, isPending } = useStartRun(pipelineId, save);
  return {
    latest: runs[0],
    outcomes: useMemo(() => outcomesOf(catalogue, graph, runs), [catalogue, graph, runs]),
    starting: isPending,
    start: (upTo) => void (isPending || mutate({ choice, up_to: upTo })),
  };
}
