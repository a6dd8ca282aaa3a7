import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

export type Notice = Schemas["NoticeOut"];

export function useNotices(query: ListQuery) {
  return useQuery({
    queryKey: ["notices", query],
    queryFn: () => unwrap(api.GET("/api/v1/notices", { params: { query } })),
    placeholderData: keepPreviousData,
    refetchInterval: 10_000,
  });
}

/** Takes the notices' ids, or null for all of them. */
export function useMarkRead() {
  return useMutation({
    mutationFn: (ids: string[] | null) => unwrap(api.POST("/api/v1/notices/read", { body: { ids } })),
    meta: { invalidates: ["notices"] },
  });
}
