import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";
import { LIVE } from "@/features/resources/api/resources";
import type { ListQuery } from "@/lib/listing";

export function useQueue(query: ListQuery & { team_id?: string }) {
  return useQuery({
    queryKey: ["queue", query],
    queryFn: () => unwrap(api.GET("/api/v1/queue", { params: { query } })),
    placeholderData: keepPreviousData,
    refetchInterval: LIVE,
  });
}

export function useRunning(query: ListQuery & { team?: string }) {
  return useQuery({
    queryKey: ["usage", "running", query],
    queryFn: () => unwrap(api.GET("/api/v1/usage/running", { params: { query } })),
    placeholderData: keepPreviousData,
    refetchInterval: LIVE,
  });
}
