import { useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";

import { QUIET_INTERVAL } from "./endpoints";

export function useDriftWarnings(endpoint_id: string) {
  return useQuery({
    queryKey: ["drift", endpoint_id, "warnings"],
    queryFn: () =>
      unwrap(api.GET("/api/v1/endpoints/{endpoint_id}/drift/warnings", { params: { path: { endpoint_id } } })),
    refetchInterval: QUIET_INTERVAL,
  });
}

export function useProjectDriftWarnings(project_id: string) {
  return useQuery({
    queryKey: ["drift", project_id, "warnings"],
    queryFn: () =>
      unwrap(api.GET("/api/v1/projects/{project_id}/endpoints/drift-warnings", { params: { path: { project_id } } })),
    refetchInterval: QUIET_INTERVAL,
  });
}
