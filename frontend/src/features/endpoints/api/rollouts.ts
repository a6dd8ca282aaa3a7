import { keepPreviousData, useMutation, useQuery, useQueryClient } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

import type { Endpoint } from "./endpoints";

const ENDPOINT = "/api/v1/endpoints/{endpoint_id}";
const STALE = ["endpoint", "endpoints", "endpointEvents"];

export function useEvents(endpoint_id: string, query: ListQuery) {
  return useQuery({
    queryKey: ["endpointEvents", endpoint_id, query],
    queryFn: () => unwrap(api.GET(`${ENDPOINT}/events`, { params: { path: { endpoint_id }, query } })),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data ? 2000 : false),
  });
}

/** The versions that an endpoint could move to, and the aliases that they hold. */
export function useVersions(model_id: string, enabled = true) {
  return useQuery({
    enabled,
    queryKey: ["model", model_id],
    queryFn: () => unwrap(api.GET("/api/v1/models/{model_id}", { params: { path: { model_id } } })),
    gcTime: 0,
  });
}

export function useBreaks(model_id: string, from: number, to: number) {
  const query = { base: String(from), other: String(to) };
  return useQuery({
    queryKey: ["model", model_id, "comparison", query],
    queryFn: () => unwrap(api.GET("/api/v1/models/{model_id}/comparison", { params: { path: { model_id }, query } })),
    select: ({ breaks }) => breaks,
  });
}

export function useRollOut(endpoint_id: string) {
  return useMutation({
    mutationFn: (body: Schemas["RolloutIn"]) =>
      unwrap(api.POST(`${ENDPOINT}/rollout`, { params: { path: { endpoint_id } }, body })),
    meta: { inlineError: true, invalidates: STALE },
  });
}

/** A step names the version that its button showed, and is refused if the endpoint has moved on meanwhile. */
export function useRolloutStep(endpoint_id: string) {
  const client = useQueryClient();
  return useMutation({
    mutationFn: ({ step, version }: { step: "promote" | "rollback"; version: number }) =>
      unwrap(api.POST(`${ENDPOINT}/${step}`, { params: { path: { endpoint_id }, query: { version } } })),
    onSuccess: (endpoint: Endpoint) => void client.setQueryData(["endpoint", endpoint_id], endpoint),
    meta: { invalidates: STALE },
  });
}

export function useConfigure(endpoint_id: string) {
  const client = useQueryClient();
  return useMutation({
    mutationFn: (body: Schemas["EndpointSettingsIn"]) =>
      unwrap(api.PATCH(ENDPOINT, { params: { path: { endpoint_id } }, body })),
    onSuccess: (endpoint: Endpoint) => void client.setQueryData(["endpoint", endpoint_id], endpoint),
    meta: { inlineError: true, invalidates: STALE },
  });
}
