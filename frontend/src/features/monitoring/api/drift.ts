import { useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import { QUIET_INTERVAL } from "@/features/endpoints/api/endpoints";

export type Drift = Schemas["DriftOut"];
export type DriftColumn = Schemas["DriftColumnOut"];

const DRIFT = "/api/v1/endpoints/{endpoint_id}/drift";

export function useDrift(endpoint_id: string, version: number | undefined) {
  return useQuery({
    queryKey: ["drift", endpoint_id, version],
    queryFn: () => unwrap(api.GET(DRIFT, { params: { path: { endpoint_id }, query: { version } } })),
    refetchInterval: QUIET_INTERVAL,
  });
}

export function useChooseWarning(endpoint_id: string) {
  return useMutation({
    mutationFn: (body: Schemas["WarningChoiceIn"]) =>
      unwrap(api.PUT(`${DRIFT}/warnings`, { params: { path: { endpoint_id } }, body })),
    meta: { invalidates: ["drift"] },
  });
}

export function useTakeBaseline(endpoint_id: string, version: number) {
  return useMutation({
    mutationFn: (rows: number) =>
      unwrap(api.POST(`${DRIFT}/baseline`, { params: { path: { endpoint_id } }, body: { version, rows } })),
    meta: { inlineError: true, invalidates: ["drift"] },
  });
}

export function useDropBaseline(endpoint_id: string, version: number) {
  return useMutation({
    mutationFn: () =>
      unwrap(api.DELETE(`${DRIFT}/baseline`, { params: { path: { endpoint_id }, query: { version } } })),
    meta: { invalidates: ["drift"] },
  });
}
