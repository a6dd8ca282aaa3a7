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

export function useUpdateUser(user_id: string, inlineError = false) {
  return useMutation({
    mutationFn: (body: Schemas["UserEdit"]) =>
      unwrap(api.PATCH("/api/v1/users/{user_id}", { params: { path: { user_id } }, body })),
    meta: { inlineError, invalidates: ["users", "session"] },
  });
}

export function useMakePasswordLink(user_id: string) {
  return useMutation({
    mutationFn: () => unwrap(api.POST("/api/v1/users/{user_id}/password-link", { params: { path: { user_id } } })),
  });
}
