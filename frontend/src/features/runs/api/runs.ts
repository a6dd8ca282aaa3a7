import {
  keepPreviousData,
  queryOptions,
  skipToken,
  useMutation,
  useQuery,
  useQueryClient,
} from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import { isActive, LIVE_INTERVAL } from "@/features/workloads/api/workloads";
import { type Choice, toRequest } from "@/features/workloads/choice";
import type { ListQuery } from "@/lib/listing";

export type Run = Schemas["RunDetail"];

export function useRuns(project_id: string, query: ListQuery & { pipeline_id?: string }) {
  return useQuery({
    queryKey: ["runs", project_id, query],
    queryFn: () => unwrap(api.GET("/api/v1/projects/{project_id}/runs", { params: { path: { project_id }, query } })),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.items.some(isActive) ? 2000 : false),
  });
}

export function runQuery(run_id: string | null) {
  return queryOptions({
    queryKey: ["run", run_id],
    queryFn: run_id ? () => unwrap(api.GET("/api/v1/runs/{run_id}", { params: { path: { run_id } } })) : skipToken,
    refetchInterval: ({ state }) => (state.data && isActive(state.data) ? LIVE_INTERVAL : false),
  });
}

export function useRun(run_id: string | null) {
  return useQuery(runQuery(run_id));
}

type Wish = { choice: Choice } & Partial<Omit<Schemas["RunIn"], keyof Choice>>;

/** A run takes the pipeline as the server holds it, so `save` goes first. */
export function useStartRun(pipeline_id: string, save: () => Promise<void>, { inlineError = false } = {}) {
  const client = useQueryClient();
  return useMutation({
    mutationFn: async ({ choice, ...options }: Wish) => {
      await save();
      const run = await unwrap(
        api.POST("/api/v1/pipelines/{pipeline_id}/runs", {
          params: { path: { pipeline_id } },
          // A number of workers here would replace those of the Train nodes.
          body: {
            memory_gb: 0,
            use_cache: true,
            ...toRequest(choice, { isGang: true }),
            workers: undefined,
            ...options,
          },
        }),
      );
      client.setQueryData(["run", run.id], run);
      return run;
    },
    meta: { inlineError, invalidates: ["runs"] },
  });
}
