import { useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";
import { paths } from "@/lib/paths";

export function useRequestReset() {
  return useMutation({
    mutationFn: (login: string) => unwrap(api.POST("/api/v1/password/forgotten", { body: { login } })),
    meta: { inlineError: true },
  });
}

export function useResetLink(token: string) {
  return useQuery({
    queryKey: ["reset link", token],
    queryFn: () => unwrap(api.POST("/api/v1/password/link", { body: { token } })),
    staleTime: Infinity,
  });
}

export function useResetPassword() {
  return useMutation({
    mutationFn: (body: Schemas["ResetIn"]) => unwrap(api.POST("/api/v1/password/reset", { body })),
    // A new page load forgets what another user of this browser saw, and takes the link out of its history.
    onSuccess: () => location.replace(paths.root),
    meta: { inlineError: true },
  });
}
