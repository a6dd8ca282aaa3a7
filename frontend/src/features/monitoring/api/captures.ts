import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";
import { QUIET_INTERVAL } from "@/features/endpoints/api/endpoints";

const ENDPOINT = "/api/v1/endpoints/{endpoint_id}";
const CAPTURES = `${ENDPOINT}/captures` as const;

export function useCaptures(endpoint_id: string, query: { errors: boolean; limit: number; offset: number }) {
  return useQuery({
    queryKey: ["captures", endpoint_id, query],
    queryFn: () => unwrap(api.GET(CAPTURES, { params: { path: { endpoint_id }, query } })),
    placeholderData: keepPreviousData,
    refetchInterval: QUIET_INTERVAL,
  });
}

export function useCapture(endpoint_id: string, capture_id: string) {
  return useQuery({
    queryKey: ["capture", capture_id],
    queryFn: () => unwrap(api.GET(`${CAPTURES}/{capture_id}`, { params: { path: { endpoint_id, capture_id } } })),
    staleTime: Infinity,
  });
}

export function useDeleteCaptures(endpoint_id: string) {
  return useMutation({
    mutationFn: () => unwrap(api.DELETE(CAPTURES, { params: { path: { endpoint_id } } })),
    meta: { invalidates: ["captures"] },
  });
}

export function useSetCapture(endpoint_id: string) {
  return useMutation({
    mutationFn: (capture_percent: number) =>
      unwrap(api.PATCH(ENDPOINT, { params: { path: { endpoint_id } }, body: { capture_percent } })),
    meta: { invalidates: ["endpoint"] },
  });
}

export function capturesAddress(endpointId: string, errors: boolean): string {
  return `/api/v1/endpoints/${endpointId}/captures.jsonl?errors=${errors}`;
}
