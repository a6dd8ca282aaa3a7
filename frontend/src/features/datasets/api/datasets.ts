import { keepPreviousData, skipToken, useMutation, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

export function useDatasets(project_id: string, query: ListQuery & { kind?: string }) {
  return useQuery({
    queryKey: ["datasets", project_id, query],
    queryFn: () =>
      unwrap(api.GET("/api/v1/projects/{project_id}/datasets", { params: { path: { project_id }, query } })),
    placeholderData: keepPreviousData,
  });
}

/** Whether a file added under this name would be a new version. */
export function useDatasetNamed(project_id: string, name: string): boolean {
  const params = { path: { project_id }, query: { name, limit: 1 } };
  const found = useQuery({
    queryKey: ["datasets", project_id, params.query],
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}/datasets", { params })),
  });
  return Boolean(found.data?.count);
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

interface RowsQuery {
  version: number;
  limit: number;
  offset: number;
  sort?: string;
  descending?: boolean;
}

export function useRows(dataset_id: string, asked: RowsQuery) {
  const query = { ...asked, exact: true, positions: true };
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

export function useDeleteVersion(dataset_id: string) {
  return useMutation({
    mutationFn: (number: number) =>
      unwrap(
        api.DELETE("/api/v1/datasets/{dataset_id}/versions/{number}", { params: { path: { dataset_id, number } } }),
      ),
    meta: { invalidates: ["datasets", "dataset"] },
  });
}

export function useProfile(dataset_id: string, number: number) {
  const params = { path: { dataset_id, number } };
  return useQuery({
    queryKey: ["dataset-profile", dataset_id, number],
    queryFn: () => unwrap(api.GET("/api/v1/datasets/{dataset_id}/versions/{number}/profile", { params })),
    staleTime: Infinity,
  });
}

export function useUses(dataset_id: string, number: number, query: ListQuery) {
  const params = { path: { dataset_id, number }, query };
  return useQuery({
    queryKey: ["dataset-uses", dataset_id, number, query],
    queryFn: () => unwrap(api.GET("/api/v1/datasets/{dataset_id}/versions/{number}/uses", { params })),
    placeholderData: keepPreviousData,
  });
}

export function downloadAddress(datasetId: string, number: number, format: string): string {
  return `/api/v1/datasets/${datasetId}/versions/${number}/download?format=${format}`;
}
