import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import { ALLOCATION, LIVE } from "@/features/resources/api/resources";

type Quota = Schemas["QuotaIn"];

export function useQuotas() {
  return useQuery({ queryKey: ["quotas"], queryFn: () => unwrap(api.GET("/api/v1/quotas")), refetchInterval: LIVE });
}

/** What saving would do. It is asked again while the editor is open, since work starts and ends meanwhile. */
export function usePreview(team_id: string, body: Quota, enabled: boolean) {
  return useQuery({
    queryKey: ["quota-preview", team_id, body],
    queryFn: () => unwrap(api.POST("/api/v1/teams/{team_id}/quota/preview", { params: { path: { team_id } }, body })),
    enabled,
    placeholderData: keepPreviousData,
    gcTime: 0,
    refetchInterval: (query) => (query.state.error ? false : 2 * LIVE),
  });
}

export function useSetQuota(team_id: string) {
  return useMutation({
    mutationFn: (body: Quota) =>
      unwrap(api.PUT("/api/v1/teams/{team_id}/quota", { params: { path: { team_id } }, body })),
    meta: { inlineError: true, invalidates: ALLOCATION },
  });
}
