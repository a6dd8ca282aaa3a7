import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

const KEYS = "/api/v1/endpoints/{endpoint_id}/keys";

export function useKeys(endpoint_id: string, query: ListQuery) {
  return useQuery({
    queryKey: ["keys", endpoint_id, query],
    queryFn: () => unwrap(api.GET(KEYS, { params: { path: { endpoint_id }, query } })),
    placeholderData: keepPreviousData,
  });
}

export function useCreateKey(endpoint_id: string) {
  return useMutation({
    mutationFn: (body: Schemas["KeyIn"]) => unwrap(api.POST(KEYS, { params: { path: { endpoint_id } }, body })),
    meta: { inlineError: true, invalidates: ["keys"] },
  });
}

export function useLimitKey(endpoint_id: string, key_id: string) {
  return useMutation({
    mutationFn: (rate_limit: number | null) =>
      unwrap(api.PATCH(`${KEYS}/{key_id}`, { params: { path: { endpoint_id, key_id } }, body: { rate_limit } })),
    meta: { inlineError: true, invalidates: ["keys"] },
  });
}

export function useRevokeKey(endpoint_id: string) {
  return useMutation({
    mutationFn: (key_id: string) =>
      unwrap(api.DELETE(`${KEYS}/{key_id}`, { params: { path: { endpoint_id, key_id } } })),
    meta: { invalidates: ["keys"] },
  });
}
