import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { t } from "i18next";

import { api, unwrap } from "@/api/client";
import { splitArguments } from "@/features/jobs/arguments";
import { type Choice, toRequest } from "@/features/workloads/choice";
import type { ListQuery } from "@/lib/listing";

const LARGEST_SCRIPT = 2 ** 20;

async function readScript(file: File): Promise<string> {
  const name = file.name;
  if (file.size === 0) throw new Error(t("jobs.fileEmpty", { name }));
  if (file.size > LARGEST_SCRIPT) throw new Error(t("jobs.fileTooLarge", { name }));
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(await file.arrayBuffer());
  } catch {
    throw new Error(t("jobs.fileUnreadable", { name }));
  }
}

export function useSubmitJob(project_id: string) {
  return useMutation({
    mutationFn: async ({ file, name, line, choice }: { file: File; name: string; line: string; choice: Choice }) => {
      const body = {
        script: await readScript(file),
        filename: file.name,
        name: name.trim() || null,
        arguments: splitArguments(line) ?? [],
        ...toRequest(choice),
      };
      return unwrap(api.POST("/api/v1/projects/{project_id}/jobs", { params: { path: { project_id } }, body }));
    },
    meta: { inlineError: true, invalidates: ["workloads"] },
  });
}

export function useJob(job_id: string) {
  return useQuery({
    queryKey: ["job", job_id],
    queryFn: () => unwrap(api.GET("/api/v1/jobs/{job_id}", { params: { path: { job_id } } })),
    staleTime: Infinity,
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
