import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";
import { isActive, LIVE_INTERVAL } from "@/features/workloads/api/workloads";

import type { Run } from "./runs";

export function useCurves(run: Run) {
  const active = isActive(run);
  return useQuery({
    // The key changes when the run ends, which fetches its last points.
    queryKey: ["curves", run.id, active],
    queryFn: () => unwrap(api.GET("/api/v1/runs/{run_id}/curves", { params: { path: { run_id: run.id } } })),
    placeholderData: keepPreviousData,
    refetchInterval: active && LIVE_INTERVAL,
  });
}
