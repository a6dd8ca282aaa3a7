import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

export function useNodes(query: ListQuery) {
  return useQuery({
    queryKey: ["nodes", query],
    queryFn: () => unwrap(api.GET("/api/v1/nodes", { params: { query } })),
    placeholderData: keepPreviousData,
    refetchInterval: 5000,
  });
}
