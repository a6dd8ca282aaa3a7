import { keepPreviousData, skipToken, useMutation, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

export function useDatasets(project_id: string, query: ListQuery) {
  return useQuery({
    queryKey: ["datasets", project_id, query],
    queryFn: () =>
      unwrap(api.GET("/api/v1/projects/{project_id}/datasets", { params: { path: { project_id }, query } })),
    placeholderData: keepPreviousData,
  });
}

export function useDataset(dataset_id: string | null) {
  return useQuery({
    queryKey: ["dataset", dataset_id],
    queryFn: dataset_id
      ? () => unwrap(api.GET("/api/v1/datasets/{dataset_id}", { params: { path: { dataset_id } } }))
      : skipToken,
  });
}

export function useDatasetVersion(dataset_id: string, number: number) {
  return useQuery({
    queryKey: ["dataset-version", dataset_id, number],
    queryFn: () =>
      unwrap(api.GET("/api/v1/datasets/{dataset_id}/versions/{number}", { params: { path: { dataset_id, number } } })),
    staleTime: Infinity,
  });
}

export function useRows(dataset_id: string, query: { version: number; limit: number; offset: number }) {
  return useQuery({
    queryKey: ["rows", dataset_id, query],
    queryFn: () => unwrap(api.GET("/api/v1/datasets/{dataset_id}/rows", { params: { path: { dataset_id }, query } })),
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  });
}

export function useDeleteDataset() {
  return useMutation({
    mutationFn: (dataset_id: string) =>
      unwrap(api.DELETE("/api/v1/datasets/{dataset_id}", { params: { path: { dataset_id } } })),
    meta: { invalidates: ["datasets"] },
  });
}
