import { useDatasets } from "@/features/datasets/api/datasets";
import { useEndpoints } from "@/features/endpoints/api/endpoints";
import { useModels } from "@/features/models/api/models";
import { usePipelines } from "@/features/pipelines/api/pipelines";
import { useRuns } from "@/features/runs/api/runs";

export type Overview = NonNullable<ReturnType<typeof useOverview>["overview"]>;

/** How many of each thing a project has, and the newest of each. `waiting` is a query that has no answer yet. */
export function useOverview(projectId: string) {
  const newest = { limit: 1 };
  const queries = [
    useDatasets(projectId, newest),
    usePipelines(projectId, newest),
    useRuns(projectId, { limit: 5 }),
    useModels(projectId, newest),
    useEndpoints(projectId, newest),
  ] as const;
  const [{ data: datasets }, { data: pipelines }, { data: runs }, { data: models }, { data: endpoints }] = queries;
  return {
    overview: datasets && pipelines && runs && models && endpoints && { datasets, pipelines, runs, models, endpoints },
    waiting: queries.find((query) => !query.data),
  };
}
