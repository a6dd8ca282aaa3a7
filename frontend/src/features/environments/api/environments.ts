import { keepPreviousData, skipToken, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

export type Environment = Schemas["EnvironmentOut"];
export type Lock = Schemas["LockOut"];

const ALL = "/api/v1/projects/{project_id}/environments";
const ONE = `${ALL}/{environment_id}` as const;
const STALE = ["environments", "environment"];

const isBuilding = ({ state }: Environment) => state === "building";

/** The project's own, and after them the presets. */
export function useEnvironments(project_id: string, query: ListQuery) {
  return useQuery({
    queryKey: ["environments", project_id, query],
    queryFn: () => unwrap(api.GET(ALL, { params: { path: { project_id }, query } })),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.items.some(isBuilding) ? 2000 : false),
  });
}

export function useEnvironment(project_id: string, environment_id: string | null) {
  return useQuery({
    queryKey: ["environment", project_id, environment_id],
    queryFn: environment_id
      ? () => unwrap(api.GET(ONE, { params: { path: { project_id, environment_id } } }))
      : skipToken,
    // A job builds its environment too, so a quiet page is still refreshed.
    refetchInterval: ({ state }) => (state.data && isBuilding(state.data) ? 500 : 10_000),
  });
}

/** Changes the environment with this id, or without one adds an environment. */
export function useSaveEnvironment(project_id: string, environment_id?: string) {
  return useMutation({
    mutationFn: (body: Schemas["EnvironmentIn"]) =>
      environment_id
        ? unwrap(api.PUT(ONE, { params: { path: { project_id, environment_id } }, body }))
        : unwrap(api.POST(ALL, { params: { path: { project_id } }, body })),
    meta: { inlineError: true, invalidates: STALE },
  });
}

export function useDeleteEnvironment({ project_id, id: environment_id }: Environment) {
  return useMutation({
    mutationFn: () => unwrap(api.DELETE(ONE, { params: { path: { project_id, environment_id } } })),
    meta: { invalidates: ["environments"] },
  });
}

export function useBuildEnvironment({ project_id, id: environment_id }: Environment) {
  return useMutation({
    mutationFn: (body: Schemas["EnvironmentBuildIn"]) =>
      unwrap(api.POST(`${ONE}/builds`, { params: { path: { project_id, environment_id } }, body })),
    meta: { invalidates: STALE },
  });
}
