import { useMutation } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";

export function pipelineFileUrl(pipelineId: string): string {
  return `/api/v1/pipelines/${pipelineId}/pipeline.json`;
}

/** The file's text goes as it is, so that the server says where any of it is wrong. */
export function useImportPipeline(project_id: string) {
  return useMutation({
    mutationFn: async (file: File) => {
      const text = await file.text();
      const request = { params: { path: { project_id } }, body: text, bodySerializer: () => text };
      return unwrap(api.POST("/api/v1/projects/{project_id}/pipelines/import", request));
    },
    meta: { inlineError: true, invalidates: ["pipelines"] },
  });
}
