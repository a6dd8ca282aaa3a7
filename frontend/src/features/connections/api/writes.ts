import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import { isActive, LIVE_INTERVAL } from "@/features/workloads/api/workloads";
import type { ListQuery } from "@/lib/listing";

const WRITES = "/api/v1/connections/{connection_id}/writes";

export function useWrites(connection_id: string, query: ListQuery) {
  return useQuery({
    queryKey: ["writes", connection_id, query],
    queryFn: () => unwrap(api.GET(WRITES, { params: { path: { connection_id }, query } })),
    placeholderData: keepPreviousData,
    refetchInterval: ({ state }) => (state.data?.items.some(isActive) ? LIVE_INTERVAL : false),
  });
}

export function useStartWrite(connection_id: string) {
  return useMutation({
    mutationFn: (body: Schemas["WriteIn"]) => unwrap(api.POST(WRITES, { params: { path: { connection_id } }, body })),
    meta: { inlineError: true, invalidates: ["writes"] },
  });
}
