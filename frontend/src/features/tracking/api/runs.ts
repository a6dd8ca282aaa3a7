import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import type { paths } from "@/api/schema";

export type TrackedRun = Schemas["TrackedRunRow"];
export type TrackedRunDetail = Schemas["TrackedRunDetail"];

const RUNS = "/api/v1/projects/{project_id}/tracked-runs";
const RUN = "/api/v1/tracked-runs/{tracked_run_id}";

/** A deletion leaves the query of what it deleted alone, since that would be refused. */
export const LISTS = ["trackedRuns", "experiments"];
export const STALE = [...LISTS, "trackedRun", "experiment"];

export type RunQuery = NonNullable<paths[typeof RUNS]["get"]["parameters"]["query"]>;

/** How often, in milliseconds, a page asks about runs that go on. */
export const LIVE = 2000;
/** Runs also arrive from scripts, and an ended one can be written to again. */
export const QUIET = 15_000;
/** The most runs that the server overlays. */
export const MOST_RUNS = 50;

export function isLive({ status }: Pick<TrackedRun, "status">): boolean {
  return status === "queued" || status === "running";
}

export function useTrackedRuns(project_id: string, query: RunQuery, { expected = false, enabled = true } = {}) {
  return useQuery({
    queryKey: ["trackedRuns", project_id, query],
    queryFn: ({ signal }) => unwrap(api.GET(RUNS, { params: { path: { project_id }, query }, signal })),
    enabled,
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (expected || state.data?.items.some(isLive) ? LIVE : QUIET),
  });
}

/** Those of the runs that exist, in any order. */
export function useRunsById(project_id: string, runIds: string[]) {
  const ids = runIds.filter(Boolean).slice(0, MOST_RUNS).sort();
  return useQuery({
    queryKey: ["trackedRuns", project_id, ids],
    queryFn: async ({ signal }) => {
      if (ids.length === 0) return [];
      const params = { path: { project_id }, query: { ids, limit: MOST_RUNS } };
      return (await unwrap(api.GET(RUNS, { params, signal }))).items;
    },
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.some(isLive) ? LIVE : QUIET),
  });
}

export function useTrackedRun(tracked_run_id: string) {
  return useQuery({
    queryKey: ["trackedRun", tracked_run_id],
    queryFn: () => unwrap(api.GET(RUN, { params: { path: { tracked_run_id } } })),
    refetchInterval: ({ state }) => (state.data && isLive(state.data) ? LIVE : QUIET),
  });
}

export function useRunKeys(project_id: string, experiment_id: string | undefined) {
  return useQuery({
    queryKey: ["trackedRuns", project_id, "keys", experiment_id],
    queryFn: () => unwrap(api.GET(`${RUNS}/keys`, { params: { path: { project_id }, query: { experiment_id } } })),
    refetchInterval: QUIET,
  });
}

export function exportUrl(
  projectId: string,
  query: Record<string, string | string[] | boolean | null | undefined>,
): string {
  const pairs = Object.entries(query).flatMap(([name, given]) =>
    [given || []].flat().map((value) => [name, String(value)]),
  );
  return `/api/v1/projects/${projectId}/tracked-runs/export?${new URLSearchParams(pairs)}`;
}

export function useChangeRun(tracked_run_id: string, { inlineError = true } = {}) {
  return useMutation({
    mutationFn: (body: Schemas["TrackedRunChange"]) =>
      unwrap(api.PATCH(RUN, { params: { path: { tracked_run_id } }, body })),
    meta: { inlineError, invalidates: STALE },
  });
}

export function useDeleteRuns(project_id: string) {
  return useMutation({
    mutationFn: (body: Schemas["TrackedRunDeletion"]) =>
      unwrap(api.POST(`${RUNS}/delete`, { params: { path: { project_id } }, body })),
    meta: { invalidates: [...LISTS, "experiment"] },
  });
}

export function useRestoreRuns(project_id: string) {
  return useMutation({
    mutationFn: (ids: string[]) =>
      unwrap(api.POST(`${RUNS}/restore`, { params: { path: { project_id } }, body: { ids } })),
    meta: { invalidates: STALE },
  });
}
