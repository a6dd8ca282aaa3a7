import { useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";

/** What the cluster could give, and whether the user may run their own code on it. */
export function useOffer() {
  return useQuery({ queryKey: ["offer"], queryFn: () => unwrap(api.GET("/api/v1/hardware")), staleTime: 30_000 });
}
