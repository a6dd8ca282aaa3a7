import { useMutation, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";
import type { Source } from "@/features/notebooks/sources";

/** How notebooks get origins of their own at the address that the page was loaded from. */
export function useOrigins() {
  return useQuery({
    queryKey: ["notebook-origins"],
    queryFn: () => unwrap(api.GET("/api/v1/notebook-origins")),
    staleTime: 60_000,
  });
}

export function useTicket(notebook_id: string) {
  return useMutation({
    mutationFn: (path: string) =>
      unwrap(
        api.POST("/api/v1/notebooks/{notebook_id}/tickets", { params: { path: { notebook_id } }, body: { path } }),
      ),
    meta: { inlineError: true },
  });
}

/** Each request writes another file into the notebook's home. */
export function useOpening(notebook_id: string) {
  return useMutation({
    mutationFn: (body: Source) =>
      unwrap(api.POST("/api/v1/notebooks/{notebook_id}/openings", { params: { path: { notebook_id } }, body })),
    meta: { inlineError: true },
  });
}
