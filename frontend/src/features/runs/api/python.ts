import { useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";

export type Exported = { pipelineId: string; runId?: undefined } | { runId: string; pipelineId?: undefined };

/** A pipeline is exported as the server holds it, so `save` goes first. */
export function useScript({ pipelineId, runId }: Exported, save?: () => Promise<void>) {
  return useQuery({
    queryKey: ["script", pipelineId, runId],
    queryFn: async () => {
      await save?.();
      const parseAs = "text";
      return unwrap(
        pipelineId === undefined
          ? api.GET("/api/v1/runs/{run_id}/python", { params: { path: { run_id: runId } }, parseAs })
          : api.GET("/api/v1/pipelines/{pipeline_id}/python", {
              params: { path: { pipeline_id: pipelineId } },
              parseAs,
            }),
      );
    },
    gcTime: 0,
  });
}

export function pythonUrl({ pipelineId, runId }: Exported, format: "script" | "notebook"): string {
  return `/api/v1/${pipelineId === undefined ? `runs/${runId}` : `pipelines/${pipelineId}`}/python?format=${format}`;
}
