import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

export function useArtifacts(tracked_run_id: string, query: ListQuery, logged: number) {
  return useQuery({
    queryKey: ["trackedArtifacts", tracked_run_id, query, logged],
    queryFn: () =>
      unwrap(
        api.GET("/api/v1/tracked-runs/{tracked_run_id}/artifacts", { params: { path: { tracked_run_id }, query } }),
      ),
    placeholderData: keepPreviousData,
  });
}

export function usePreview(tracked_run_id: string, path: string) {
  const params = { path: { tracked_run_id }, query: { path } };
  return useQuery({
    queryKey: ["trackedArtifact", tracked_run_id, path],
    queryFn: () => unwrap(api.GET("/api/v1/tracked-runs/{tracked_run_id}/artifact/preview", { params })),
  });
}

export function artifactUrl(runId: string, path: string): string {
  return `/api/v1/tracked-runs/${runId}/artifact?${new URLSearchParams({ path })}`;
}
