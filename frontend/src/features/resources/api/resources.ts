import { useMutation } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";
import { useOffer } from "@/features/workloads/api/hardware";

/** How often, in milliseconds, a page asks about the cluster's state, and about sums that move slowly. */
export const LIVE = 3000;
export const SLOW = 30_000;

/** The query keys of all that depends on who holds what. */
export const ALLOCATION = ["nodes", "queue", "quotas", "usage"];

/** The models of GPU that the cluster has, once they are known. */
export function useGpuModels(): string[] | undefined {
  return useOffer().data?.gpu_models.map(({ model }) => model);
}

export function useStopWorkload(workload_id: string) {
  return useMutation({
    mutationFn: (reason: string) =>
      unwrap(
        api.POST("/api/v1/workloads/{workload_id}/stop", {
          params: { path: { workload_id } },
          body: { reason: reason || null },
        }),
      ),
    meta: { inlineError: true, invalidates: ALLOCATION },
  });
}
