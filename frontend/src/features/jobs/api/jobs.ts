import { keepPreviousData, skipToken, useMutation, useQuery } from "@tanstack/react-query";
import { t } from "i18next";

import { api, type Schemas, unwrap } from "@/api/client";
import { useUploadCode } from "@/features/jobs/api/snapshots";
import type { ListQuery } from "@/lib/listing";

export type Job = Schemas["JobOut"];

/** `resent` is a job whose script was sent as text. It has no snapshot, so one is made of its bytes. */
export function useSubmitJob(project_id: string, resent?: Job) {
  const upload = useUploadCode(project_id);
  async function snapshotOf({ id, filename }: Job) {
    const response = await fetch(scriptUrl(id));
    if (!response.ok) throw new Error(t("folders.view.gone"));
    return (await upload.mutateAsync([{ path: filename, file: new File([await response.blob()], filename) }])).snapshot
      .id;
  }
  return useMutation({
    mutationFn: async (request: Schemas["JobIn"]) => {
      const body = resent ? { ...request, snapshot_id: await snapshotOf(resent) } : request;
      return unwrap(api.POST("/api/v1/projects/{project_id}/jobs", { params: { path: { project_id } }, body }));
    },
    meta: { inlineError: true, invalidates: ["workloads"] },
  });
}

export function useRepeatJob(job_id: string) {
  return useMutation({
    mutationFn: () => unwrap(api.POST("/api/v1/jobs/{job_id}/again", { params: { path: { job_id } }, body: {} })),
    meta: { invalidates: ["workloads"] },
  });
}

/** Its versions are locked as it starts, so a page that follows it gives its `state`. */
export function useJob(job_id: string | null, state?: string) {
  return useQuery({
    queryKey: ["job", job_id, state],
    queryFn: job_id ? () => unwrap(api.GET("/api/v1/jobs/{job_id}", { params: { path: { job_id } } })) : skipToken,
    placeholderData: (earlier) => (earlier?.id === job_id ? earlier : undefined),
  });
}

/** Outputs appear as a job ends, so the list is asked for again when `state` changes. */
export function useOutputs(job_id: string, state: string, query: ListQuery) {
  return useQuery({
    queryKey: ["outputs", job_id, state, query],
    queryFn: () => unwrap(api.GET("/api/v1/jobs/{job_id}/outputs", { params: { path: { job_id }, query } })),
    placeholderData: keepPreviousData,
  });
}

export function useDeleteOutputs(job_id: string) {
  return useMutation({
    mutationFn: () => unwrap(api.DELETE("/api/v1/jobs/{job_id}/outputs", { params: { path: { job_id } } })),
    meta: { invalidates: ["outputs"] },
  });
}

export function scriptUrl(jobId: string): string {
  return `/api/v1/jobs/${jobId}/script`;
}

export function outputUrl(jobId: string, path: string): string {
  return `/api/v1/jobs/${jobId}/output?${new URLSearchParams({ path })}`;
}

export function outputsUrl(jobId: string): string {
  return `/api/v1/jobs/${jobId}/outputs/download`;
}
