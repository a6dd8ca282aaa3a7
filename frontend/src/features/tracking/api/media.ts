import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

import { LIVE } from "./runs";

export type ImageSeries = Schemas["ImageSeries"];
export type Histogram = Schemas["HistogramAtStep"];

export function useImageSeries(project_id: string, query: ListQuery & { runs: string[] }, live: boolean) {
  return useQuery({
    queryKey: ["trackedImages", project_id, query, live],
    queryFn: () =>
      unwrap(api.GET("/api/v1/projects/{project_id}/tracked-runs/images", { params: { path: { project_id }, query } })),
    placeholderData: keepPreviousData,
    refetchInterval: live ? LIVE : false,
  });
}

export function imageUrl(runId: string, name: string, step: number, index: number): string {
  return `/api/v1/tracked-runs/${runId}/image?${new URLSearchParams({ name, step: String(step), index: String(index) })}`;
}

export function useHistogramSeries(tracked_run_id: string, query: ListQuery, logged: number) {
  return useQuery({
    queryKey: ["trackedHistograms", tracked_run_id, query, logged],
    queryFn: () =>
      unwrap(
        api.GET("/api/v1/tracked-runs/{tracked_run_id}/histograms", { params: { path: { tracked_run_id }, query } }),
      ),
    placeholderData: keepPreviousData,
  });
}

export function useHistograms(tracked_run_id: string, name: string, logged: number, enabled: boolean) {
  return useQuery({
    queryKey: ["trackedHistogram", tracked_run_id, name, logged],
    queryFn: async () => {
      const params = { path: { tracked_run_id }, query: { name } };
      return (await unwrap(api.GET("/api/v1/tracked-runs/{tracked_run_id}/histogram", { params }))).items;
    },
    enabled,
    placeholderData: keepPreviousData,
    staleTime: Infinity,
    gcTime: 30_000,
  });
}
