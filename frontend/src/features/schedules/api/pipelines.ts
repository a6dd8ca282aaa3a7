import { keepPreviousData, skipToken, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";

export function usePipelineChoices(project_id: string, search: string) {
  const params = { path: { project_id }, query: { search, limit: 50 } };
  return useQuery({
    queryKey: ["pipelines", project_id, "to schedule", search],
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}/pipelines", { params })),
    placeholderData: keepPreviousData,
  });
}

/** As the server holds it now: an earlier answer may be from before the editor's last save. */
export function useSavedPipeline(pipeline_id: string | null) {
  return useQuery({
    queryKey: ["saved pipeline", pipeline_id],
    queryFn: pipeline_id
      ? () => unwrap(api.GET("/api/v1/pipelines/{pipeline_id}", { params: { path: { pipeline_id } } }))
      : skipToken,
    gcTime: 0,
  });
}
