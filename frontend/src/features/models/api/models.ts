import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

export function useModels(project_id: string, query: ListQuery) {
  return useQuery({
    queryKey: ["models", project_id, query],
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}/models", { params: { path: { project_id }, query } })),
    placeholderData: keepPreviousData,
  });
}

/** Not kept once unused: a link from a run may name a version that an earlier answer lacked. */
export function useModel(model_id: string) {
  return useQuery({
    queryKey: ["model", model_id],
    queryFn: () => unwrap(api.GET("/api/v1/models/{model_id}", { params: { path: { model_id } } })),
    gcTime: 0,
  });
}

export function useSetAlias(model_id: string) {
  return useMutation({
    mutationFn: ({ alias, version }: { alias: string; version: number }) =>
      unwrap(
        api.PUT("/api/v1/models/{model_id}/aliases/{alias}", {
          params: { path: { model_id, alias } },
          body: { version },
        }),
      ),
    meta: { inlineError: true, invalidates: ["model", "models"] },
  });
}

export function useRemoveAlias(model_id: string) {
  return useMutation({
    mutationFn: (alias: string) =>
      unwrap(api.DELETE("/api/v1/models/{model_id}/aliases/{alias}", { params: { path: { model_id, alias } } })),
    meta: { invalidates: ["model", "models"] },
  });
}
