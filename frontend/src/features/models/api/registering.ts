import { useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";

export type Source = { job_id: string } | { tracked_run_id: string };
export type Found = Schemas["FoundModelsOut"];

const OF_JOB = "/api/v1/jobs/{job_id}/models";
const OF_RUN = "/api/v1/tracked-runs/{tracked_run_id}/models";

export function useFoundModels(path: Source) {
  return useQuery({
    queryKey: ["found-models", path],
    queryFn: () =>
      unwrap("job_id" in path ? api.GET(OF_JOB, { params: { path } }) : api.GET(OF_RUN, { params: { path } })),
    gcTime: 0,
  });
}

export function useRegisterModel(path: Source) {
  return useMutation({
    mutationFn: (body: Schemas["RegisterFilesIn"]) =>
      unwrap(
        "job_id" in path ? api.POST(OF_JOB, { params: { path }, body }) : api.POST(OF_RUN, { params: { path }, body }),
      ),
    meta: { inlineError: true },
  });
}
