import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

export type StoredSecret = Schemas["StoredSecretOut"];

export const VARIABLE_NAME = /^[A-Za-z_]\w*$/;

export function useSecrets(project_id: string, query: ListQuery) {
  return useQuery({
    queryKey: ["secrets", project_id, query],
    queryFn: () =>
      unwrap(api.GET("/api/v1/projects/{project_id}/secrets", { params: { path: { project_id }, query } })),
    placeholderData: keepPreviousData,
  });
}

export function useSetSecret(project_id: string) {
  return useMutation({
    mutationFn: (body: Schemas["SecretIn"]) =>
      unwrap(api.POST("/api/v1/projects/{project_id}/secrets", { params: { path: { project_id } }, body })),
    // The request holds the value, which should not linger in memory.
    gcTime: 0,
    meta: { inlineError: true, invalidates: ["secrets"] },
  });
}

export function useDeleteSecret() {
  return useMutation({
    mutationFn: (secret_id: string) =>
      unwrap(api.DELETE("/api/v1/secrets/{secret_id}", { params: { path: { secret_id } } })),
    meta: { invalidates: ["secrets"] },
  });
}
