import { useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import type { Options } from "@/features/datasets/kinds";

export type Import = Schemas["ImportOut"];

export const isUnderWay = ({ state }: Import) => state === "queued" || state === "starting" || state === "running";

const STARTED = { inlineError: true, invalidates: ["datasets", "dataset", "imports"] };

export function useImport(import_id: string) {
  return useQuery({
    queryKey: ["import", import_id],
    queryFn: () => unwrap(api.GET("/api/v1/imports/{import_id}", { params: { path: { import_id } } })),
    refetchInterval: ({ state }) => (state.data && isUnderWay(state.data) ? 400 : false),
  });
}

export function useUnfinishedImports(project_id: string) {
  const params = { path: { project_id }, query: { unfinished: true } };
  return useQuery({
    queryKey: ["imports", project_id],
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}/imports", { params })),
    refetchInterval: ({ state }) => (state.data?.items.some(isUnderWay) ? 1500 : false),
    gcTime: 0,
  });
}

export function useImportUpload(upload_id: string) {
  return useMutation({
    mutationFn: (choices: { name: string; options: Options }) =>
      unwrap(
        api.POST("/api/v1/uploads/{upload_id}/import", {
          params: { path: { upload_id } },
          body: { ...choices, kind: "", if_changed: false },
        }),
      ),
    meta: STARTED,
  });
}

export function useReread(dataset_id: string, number: number) {
  return useMutation({
    mutationFn: (options: Options) =>
      unwrap(
        api.POST("/api/v1/datasets/{dataset_id}/versions/{number}/reread", {
          params: { path: { dataset_id, number } },
          body: { options },
        }),
      ),
    meta: STARTED,
  });
}

export function useCancelImport() {
  return useMutation({
    mutationFn: (import_id: string) =>
      unwrap(api.POST("/api/v1/imports/{import_id}/cancel", { params: { path: { import_id } } })),
    meta: { invalidates: ["import", "imports"] },
  });
}
