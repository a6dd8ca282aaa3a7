import { queryOptions, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";

export const sessionQuery = queryOptions({
  queryKey: ["session"],
  queryFn: () => unwrap(api.GET("/api/v1/session")),
  staleTime: 60_000,
});

export function useSession() {
  return useQuery(sessionQuery);
}

export function useUser() {
  return useSession().data?.user ?? null;
}
