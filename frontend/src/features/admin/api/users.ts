import { keepPreviousData, useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import type { ListQuery } from "@/lib/listing";

export function useUsers(query: ListQuery) {
  return useQuery({
    queryKey: ["users", query],
    queryFn: () => unwrap(api.GET("/api/v1/users", { params: { query } })),
    placeholderData: keepPreviousData,
  });
}

export function useCreateUser() {
  return useMutation({
    mutationFn: (body: Schemas["UserIn"]) => unwrap(api.POST("/api/v1/users", { body })),
    meta: { inlineError: true, invalidates: ["users"] },
  });
}
