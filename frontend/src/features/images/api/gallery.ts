import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";

export type Picture = Schemas["ImageOut"];
export type Gallery = Schemas["GalleryOut"];
export type Filter = Schemas["Filter"];
export type GalleryQuery = Filter & { limit: number; offset: number };

export const UNLABELLED = -1;

export function versionAddress(datasetId: string, number: number): string {
  return `/api/v1/datasets/${datasetId}/versions/${number}`;
}

export function useGallery(dataset_id: string, number: number, query: GalleryQuery) {
  return useQuery({
    queryKey: ["gallery", dataset_id, number, query],
    queryFn: ({ signal }) =>
      unwrap(
        api.GET("/api/v1/datasets/{dataset_id}/versions/{number}/images", {
          params: { path: { dataset_id, number }, query },
          signal,
        }),
      ),
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  });
}

export function useImageProfile(dataset_id: string, number: number) {
  return useQuery({
    queryKey: ["image-profile", dataset_id, number],
    queryFn: () =>
      unwrap(
        api.GET("/api/v1/datasets/{dataset_id}/versions/{number}/image-profile", {
          params: { path: { dataset_id, number } },
        }),
      ),
    staleTime: Infinity,
  });
}
