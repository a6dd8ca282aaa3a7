import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";
import type { Options } from "@/features/datasets/kinds";
import type { Payload } from "@/features/datasets/transfer/payload";

export function beginUpload(project_id: string, { filename, size, fingerprint }: Payload) {
  const body = { filename, size, fingerprint };
  return unwrap(api.POST("/api/v1/projects/{project_id}/uploads", { params: { path: { project_id } }, body }));
}

export function useUploads(project_id: string) {
  return useQuery({
    queryKey: ["uploads", project_id],
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}/uploads", { params: { path: { project_id } } })),
    gcTime: 0,
  });
}

export function useDiscardUpload() {
  return useMutation({
    mutationFn: (upload_id: string) =>
      unwrap(api.DELETE("/api/v1/uploads/{upload_id}", { params: { path: { upload_id } } })),
    meta: { invalidates: ["uploads", "imports"] },
  });
}

/** It is asked again when the rest of the file has arrived, since only text can be previewed from its start. */
export function useUploadPreview(upload_id: string, arrived: "nothing" | "start" | "all", options: Options) {
  return useQuery({
    queryKey: ["upload-preview", upload_id, arrived, options],
    queryFn: ({ signal }) =>
      unwrap(
        api.POST("/api/v1/uploads/{upload_id}/preview", {
          params: { path: { upload_id } },
          body: { kind: "", options },
          signal,
        }),
      ),
    enabled: arrived !== "nothing",
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  });
}

export function useOriginalPreview(dataset_id: string, number: number, options: Options) {
  return useQuery({
    queryKey: ["original-preview", dataset_id, number, options],
    queryFn: ({ signal }) =>
      unwrap(
        api.POST("/api/v1/datasets/{dataset_id}/versions/{number}/preview", {
          params: { path: { dataset_id, number } },
          body: { options },
          signal,
        }),
      ),
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  });
}
