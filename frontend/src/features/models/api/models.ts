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

export function useModelCode(model_id: string, version: number) {
  const params = { path: { model_id }, query: { version: String(version) } };
  return useQuery({
    queryKey: ["model-code", model_id, version],
    queryFn: () => unwrap(api.GET("/api/v1/models/{model_id}/code", { params })),
    staleTime: Infinity,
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

/** Without a `base`, the version before `other` is taken. */
export function useComparison(model_id: string, query: { base?: string; other?: string }) {
  return useQuery({
    queryKey: ["model", model_id, "comparison", query],
    queryFn: () => unwrap(api.GET("/api/v1/models/{model_id}/comparison", { params: { path: { model_id }, query } })),
    placeholderData: keepPreviousData,
    gcTime: 0,
  });
}

export function bundleAddress(model_id: string, version: number): string {
  return `/api/v1/models/${encodeURIComponent(model_id)}/bundle?version=${version}`;
}
