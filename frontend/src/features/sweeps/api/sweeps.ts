import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

export type Sweep = Schemas["SweepDetail"];
export type SweepSummary = Schemas["SweepOut"];
export type Trial = Schemas["SweepTrialOut"];
export type Dimension = Schemas["Dimension"];
export type Value = Trial["params"][string];
export type Goal = Schemas["Objective"]["goal"];

const ALL = "/api/v1/projects/{project_id}/sweeps";
const ONE = "/api/v1/sweeps/{sweep_id}";
const EVERY_TRIAL = 2000;
const LIVE = 1500;
const invalidates = ["sweeps", "sweep"];

/** A sweep that was stopped is live until its trials' processes have gone. */
export function isLive({ state, counts }: SweepSummary): boolean {
  return state === "running" || counts.running > 0;
}

export function endedCount({ counts }: SweepSummary): number {
  return counts.succeeded + counts.pruned + counts.failed + counts.cancelled;
}

export function isImporting({ registration }: Sweep): boolean {
  return ["queued", "starting", "running"].includes(registration?.state ?? "");
}

export function useSweeps(project_id: string, query: ListQuery) {
  return useQuery({
    queryKey: ["sweeps", project_id, query],
    queryFn: () => unwrap(api.GET(ALL, { params: { path: { project_id }, query } })),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.items.some(isLive) ? 3000 : 15_000),
  });
}

export function useSweep(sweep_id: string) {
  return useQuery({
    queryKey: ["sweep", sweep_id],
    queryFn: () => unwrap(api.GET(ONE, { params: { path: { sweep_id } } })),
    refetchInterval: ({ state: { data } }) => (data && (isLive(data) || isImporting(data)) ? LIVE : 15_000),
  });
}

/** All of them, for the charts. The counts are in the key, so that the last change is never missed. */
export function useTrials(sweep: Sweep) {
  const params = { path: { sweep_id: sweep.id }, query: { limit: EVERY_TRIAL } };
  return useQuery({
    queryKey: ["sweep trials", sweep.id, sweep.counts],
    queryFn: async () => (await unwrap(api.GET(`${ONE}/trials`, { params }))).items,
    placeholderData: keepPreviousData,
    refetchInterval: isLive(sweep) && 2 * LIVE,
    gcTime: 0,
  });
}

export function useImportances({ id, counts }: Sweep) {
  return useQuery({
    queryKey: ["sweep importances", id, counts.succeeded + counts.pruned],
    queryFn: () => unwrap(api.GET(`${ONE}/importances`, { params: { path: { sweep_id: id } } })),
    placeholderData: keepPreviousData,
    staleTime: Infinity,
  });
}

export function useStartSweep(project_id: string) {
  return useMutation({
    mutationFn: (body: Schemas["SweepIn"]) => unwrap(api.POST(ALL, { params: { path: { project_id } }, body })),
    meta: { inlineError: true, invalidates: ["sweeps"] },
  });
}

export function useStopSweep(sweep_id: string) {
  return useMutation({
    mutationFn: () => unwrap(api.POST(`${ONE}/stop`, { params: { path: { sweep_id } } })),
    meta: { invalidates },
  });
}

export function useAddTrials(sweep_id: string) {
  return useMutation({
    mutationFn: (body: Schemas["MoreTrialsIn"]) =>
      unwrap(api.POST(`${ONE}/trials`, { params: { path: { sweep_id } }, body })),
    meta: { inlineError: true, invalidates },
  });
}

export function useDeleteSweep(sweep_id: string) {
  return useMutation({
    mutationFn: () => unwrap(api.DELETE(ONE, { params: { path: { sweep_id } } })),
    meta: { invalidates: ["sweeps"] },
  });
}

/** The trial is named, since a better one may have ended since the page last asked. */
export function useRegisterTrial(sweep_id: string, trial: number) {
  return useMutation({
    mutationFn: (name: string | null) =>
      unwrap(api.POST(`${ONE}/register`, { params: { path: { sweep_id } }, body: { name, trial } })),
    meta: { inlineError: true, invalidates: ["sweep", "models"] },
  });
}

export function useSaveAsPipeline(sweep_id: string, trial: number) {
  return useMutation({
    mutationFn: () => unwrap(api.POST(`${ONE}/pipeline`, { params: { path: { sweep_id } }, body: { trial } })),
    meta: { invalidates: ["pipelines"] },
  });
}
