import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

export function useTokens(query: ListQuery) {
  return useQuery({
    queryKey: ["tokens", query],
    queryFn: () => unwrap(api.GET("/api/v1/tokens", { params: { query } })),
    placeholderData: keepPreviousData,
  });
}

export function useCreateToken() {
  return useMutation({
    mutationFn: (body: Schemas["TokenIn"]) => unwrap(api.POST("/api/v1/tokens", { body })),
    meta: { inlineError: true, invalidates: ["tokens"] },
  });
}

export function useRevokeToken() {
  return useMutation({
    mutationFn: (token_id: string) =>
      unwrap(api.DELETE("/api/v1/tokens/{token_id}", { params: { path: { token_id } } })),
    meta: { invalidates: ["tokens"] },
  });
}
