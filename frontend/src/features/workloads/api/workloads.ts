import { useMutation } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";

/** How often, in milliseconds, a page asks about work that has not ended. */
export const LIVE_INTERVAL = 500;

export function isActive({ state }: Pick<Schemas["WorkloadOut"], "state">): boolean {
  return state === "queued" || state === "starting" || state === "running";
}

export function useCancelWorkload(workload_id: string) {
  return useMutation({
    mutationFn: () => unwrap(api.POST("/api/v1/workloads/{workload_id}/cancel", { params: { path: { workload_id } } })),
  });
}
