import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import { LIVE_INTERVAL } from "@/features/workloads/api/workloads";
import type { ListQuery } from "@/lib/listing";

export type Endpoint = Schemas["EndpointDetail"];

const ENDPOINTS = "/api/v1/projects/{project_id}/endpoints";
const ENDPOINT = "/api/v1/endpoints/{endpoint_id}";

export const QUIET_INTERVAL = 5000;

export function isChanging({ state }: Pick<Endpoint, "state">): boolean {
  return state === "starting" || state === "updating";
}

export function useEndpoints(project_id: string, query: ListQuery) {
  return useQuery({
    queryKey: ["endpoints", project_id, query],
    queryFn: () => unwrap(api.GET(ENDPOINTS, { params: { path: { project_id }, query } })),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.items.some(isChanging) ? 2000 : QUIET_INTERVAL),
  });
}

/** A model has one at most, whose name begins with the model's. */
export function useEndpointOf(projectId: string, model: { id: string; name: string }) {
  const namesakes = useEndpoints(projectId, { search: model.name, limit: 200 }).data?.items;
  return namesakes?.find((endpoint) => endpoint.version.model_id === model.id);
}

export function useEndpoint(endpoint_id: string) {
  return useQuery({
    queryKey: ["endpoint", endpoint_id],
    queryFn: () => unwrap(api.GET(ENDPOINT, { params: { path: { endpoint_id } } })),
    refetchInterval: ({ state: { data } }) => (data ? (isChanging(data) ? LIVE_INTERVAL : 2000) : false),
    gcTime: 0,
  });
}

export function useDeploy(project_id: string) {
  return useMutation({
    mutationFn: (body: Schemas["DeployIn"]) => unwrap(api.POST(ENDPOINTS, { params: { path: { project_id } }, body })),
    meta: { inlineError: true, invalidates: ["endpoints", "keys"] },
  });
}

export function useSwitchEndpoint(endpoint_id: string) {
  return useMutation({
    mutationFn: (action: "start" | "stop") =>
      unwrap(api.POST(`${ENDPOINT}/${action}`, { params: { path: { endpoint_id } } })),
    meta: { invalidates: ["endpoint", "endpoints"] },
  });
}

export function useDeleteEndpoint(endpoint_id: string) {
  return useMutation({
    mutationFn: () => unwrap(api.DELETE(ENDPOINT, { params: { path: { endpoint_id } } })),
    meta: { invalidates: ["endpoints"] },
  });
}
