import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

import { LISTS, LIVE, QUIET, STALE } from "./runs";

export type Experiment = Schemas["ExperimentRow"];

const EXPERIMENT = "/api/v1/experiments/{experiment_id}";

export function useExperiments(project_id: string, query: ListQuery & { trash: boolean }) {
  return useQuery({
    queryKey: ["experiments", project_id, query],
    queryFn: () =>
      unwrap(api.GET("/api/v1/projects/{project_id}/experiments", { params: { path: { project_id }, query } })),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.count === 0 ? LIVE : QUIET),
  });
}

export function useExperiment(experiment_id: string) {
  return useQuery({
    queryKey: ["experiment", experiment_id],
    queryFn: () => unwrap(api.GET(EXPERIMENT, { params: { path: { experiment_id } } })),
    refetchInterval: QUIET,
  });
}

export function useChangeExperiment(experiment_id: string) {
  return useMutation({
    mutationFn: (body: Schemas["ExperimentChange"]) =>
      unwrap(api.PATCH(EXPERIMENT, { params: { path: { experiment_id } }, body })),
    meta: { inlineError: true, invalidates: STALE },
  });
}

export function useDeleteExperiment(experiment_id: string) {
  return useMutation({
    mutationFn: (for_good: boolean) =>
      unwrap(api.DELETE(EXPERIMENT, { params: { path: { experiment_id }, query: { for_good } } })),
    meta: { invalidates: LISTS },
  });
}

export function useRestoreExperiment(experiment_id: string) {
  return useMutation({
    mutationFn: () => unwrap(api.POST(`${EXPERIMENT}/restore`, { params: { path: { experiment_id } } })),
    meta: { invalidates: STALE },
  });
}
