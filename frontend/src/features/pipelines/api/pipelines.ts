import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";
import { useId } from "react";

import { api, type Schemas, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

const PIPELINES = "/api/v1/projects/{project_id}/pipelines";
const PIPELINE = "/api/v1/pipelines/{pipeline_id}";

export function usePipelines(project_id: string, query: ListQuery) {
  return useQuery({
    queryKey: ["pipelines", project_id, query],
    queryFn: () => unwrap(api.GET(PIPELINES, { params: { path: { project_id }, query } })),
    placeholderData: keepPreviousData,
  });
}

export function getPipeline(pipeline_id: string) {
  return unwrap(api.GET(PIPELINE, { params: { path: { pipeline_id } } }));
}

/** Fetched afresh for each editor and never behind its back, since the editor owns the draft from then on. */
export function usePipeline(pipeline_id: string) {
  // The cache drops an entry on a timer, so a quick return could otherwise find the revision from before its edits.
  const editor = useId();
  return useQuery({
    queryKey: ["pipeline", pipeline_id, editor],
    queryFn: () => getPipeline(pipeline_id),
    staleTime: Infinity,
    gcTime: 0,
  });
}

export function savePipeline(pipeline_id: string, body: Schemas["PipelineEdit"]) {
  return unwrap(api.PUT(PIPELINE, { params: { path: { pipeline_id } }, body }));
}

export function useCreatePipeline(project_id: string) {
  return useMutation({
    mutationFn: (body: Schemas["PipelineIn"]) =>
      unwrap(api.POST(PIPELINES, { params: { path: { project_id } }, body })),
    meta: { inlineError: true, invalidates: ["pipelines"] },
  });
}

export function useCreateFromTemplate(project_id: string) {
  return useMutation({
    mutationFn: (body: Schemas["TemplateIn"]) =>
      unwrap(api.POST(`${PIPELINES}/template`, { params: { path: { project_id } }, body })),
    meta: { inlineError: true, invalidates: ["pipelines"] },
  });
}

export function useDuplicatePipeline() {
  return useMutation({
    mutationFn: ({ id: pipeline_id, name }: { id: string; name: string }) =>
      unwrap(api.POST(`${PIPELINE}/duplicate`, { params: { path: { pipeline_id } }, body: { name } })),
    meta: { invalidates: ["pipelines"] },
  });
}

export function useDeletePipeline() {
  return useMutation({
    mutationFn: (pipeline_id: string) => unwrap(api.DELETE(PIPELINE, { params: { path: { pipeline_id } } })),
    meta: { invalidates: ["pipelines"] },
  });
}
