import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

export type Workload = Schemas["WorkloadOut"];

/** How often, in milliseconds, a page asks about work that has not ended. */
export const LIVE_INTERVAL = 500;

export function isActive({ state }: Pick<Workload, "state">): boolean {
  return state === "queued" || state === "starting" || state === "running";
}

export function useWorkloads(project_id: string, query: ListQuery & { kind?: string }, { watching = true } = {}) {
  return useQuery({
    queryKey: ["workloads", project_id, query],
    queryFn: () =>
      unwrap(api.GET("/api/v1/projects/{project_id}/workloads", { params: { path: { project_id }, query } })),
    placeholderData: keepPreviousData,
    // Work also arrives from the command line, so a quiet list is still refreshed.
    refetchInterval: ({ state }) => (state.data?.items.some(isActive) ? 2000 : watching && 10_000),
  });
}

export function useWorkload(workload_id: string) {
  return useQuery({
    queryKey: ["workload", workload_id],
    queryFn: () => unwrap(api.GET("/api/v1/workloads/{workload_id}", { params: { path: { workload_id } } })),
    refetchInterval: ({ state }) => (state.data && isActive(state.data) ? LIVE_INTERVAL : false),
  });
}

export function useCancelWorkload(workload_id: string) {
  return useMutation({
    mutationFn: () => unwrap(api.POST("/api/v1/workloads/{workload_id}/cancel", { params: { path: { workload_id } } })),
  });
}
