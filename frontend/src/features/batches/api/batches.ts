import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import { isActive, LIVE_INTERVAL } from "@/features/workloads/api/workloads";
import type { ListQuery } from "@/lib/listing";

export type Batch = Schemas["BatchDetail"];

const BATCHES = "/api/v1/projects/{project_id}/batches";

export function useBatches(project_id: string, query: ListQuery) {
  return useQuery({
    queryKey: ["batches", project_id, query],
    queryFn: () => unwrap(api.GET(BATCHES, { params: { path: { project_id }, query } })),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.items.some(isActive) ? 2000 : 10_000),
  });
}

export function useBatch(batch_id: string) {
  return useQuery({
    queryKey: ["batch", batch_id],
    queryFn: () => unwrap(api.GET("/api/v1/batches/{batch_id}", { params: { path: { batch_id } } })),
    refetchInterval: ({ state }) => (state.data && isActive(state.data) ? LIVE_INTERVAL : false),
  });
}

export function useStartBatch(project_id: string) {
  return useMutation({
    mutationFn: (body: Schemas["BatchIn"]) => unwrap(api.POST(BATCHES, { params: { path: { project_id } }, body })),
    meta: { inlineError: true, invalidates: ["batches", "workloads"] },
  });
}
