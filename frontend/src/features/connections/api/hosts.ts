import { useMutation, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";

const HOSTS = "/api/v1/connection-hosts";

export function useHosts() {
  return useQuery({ queryKey: ["hosts"], queryFn: () => unwrap(api.GET(HOSTS)) });
}

export function useAllowHost() {
  return useMutation({
    mutationFn: (pattern: string) => unwrap(api.POST(HOSTS, { body: { pattern } })),
    meta: { inlineError: true, invalidates: ["hosts"] },
  });
}

export function useDisallowHost() {
  return useMutation({
    mutationFn: (host_id: string) => unwrap(api.DELETE(`${HOSTS}/{host_id}`, { params: { path: { host_id } } })),
    meta: { invalidates: ["hosts"] },
  });
}
