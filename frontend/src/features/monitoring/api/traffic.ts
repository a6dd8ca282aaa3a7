import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import { QUIET_INTERVAL } from "@/features/endpoints/api/endpoints";

export type Traffic = Schemas["TrafficOut"];
export type VersionTraffic = Schemas["VersionTrafficOut"];
export type Figures = Schemas["TrafficFigures"];

export const SPANS = ["15m", "1h", "6h", "24h", "7d", "30d"] as const;

export function useTraffic(endpoint_id: string, span: (typeof SPANS)[number]) {
  return useQuery({
    queryKey: ["traffic", endpoint_id, span],
    queryFn: () =>
      unwrap(
        api.GET("/api/v1/endpoints/{endpoint_id}/traffic", { params: { path: { endpoint_id }, query: { span } } }),
      ),
    placeholderData: keepPreviousData,
    refetchInterval: span === "15m" || span === "1h" ? QUIET_INTERVAL : 60_000,
  });
}
