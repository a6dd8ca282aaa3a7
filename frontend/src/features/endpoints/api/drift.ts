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
