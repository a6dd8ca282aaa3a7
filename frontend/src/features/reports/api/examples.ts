import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";
import { PAGE_SIZE } from "@/lib/listing";

export interface Cell {
  actual?: string;
  predicted?: string;
}

export function useExamples(run_id: string, node: string, cell: Cell, page: number) {
  const query = { ...cell, limit: PAGE_SIZE, offset: (page - 1) * PAGE_SIZE };
  return useQuery({
    queryKey: ["examples", run_id, node, query],
    queryFn: () =>
      unwrap(api.GET("/api/v1/runs/{run_id}/nodes/{node}/examples", { params: { path: { run_id, node }, query } })),
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  });
}

export function predictionsUrl(runId: string, node: string): string {
  return `/api/v1/runs/${runId}/nodes/${node}/predictions.csv`;
}
