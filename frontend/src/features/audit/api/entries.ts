import { keepPreviousData, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

export interface Filters {
  team_id?: string;
  actor?: string;
  action?: string;
  since?: string;
  until?: string;
}

export function useEntries(query: ListQuery & Filters) {
  return useQuery({
    queryKey: ["audit", query],
    queryFn: () => unwrap(api.GET("/api/v1/audit", { params: { query } })),
    placeholderData: keepPreviousData,
  });
}

export function useActions() {
  return useQuery({ queryKey: ["audit", "actions"], queryFn: () => unwrap(api.GET("/api/v1/audit/actions")) });
}
