import { useMutation, useQueryClient } from "@tanstack/react-query";

import { allauth } from "@/api/allauth";
import { api, type Schemas, unwrap } from "@/api/client";
import { paths } from "@/lib/paths";

export function useLogIn() {
  const client = useQueryClient();
  return useMutation({
    // 409 means that another tab has logged in already.
    mutationFn: (body: { username: string; password: string }) => allauth("POST", "auth/login", body, [200, 409]),
    // What was fetched before a session expired may be another user's.
    onSuccess: () => client.resetQueries(),
    meta: { inlineError: true },
  });
}

export function useSetUp() {
  return useMutation({
    mutationFn: (body: Schemas["SetupIn"]) => unwrap(api.POST("/api/v1/setup", { body })),
    meta: { inlineError: true, invalidates: ["session"] },
  });
}

export function useLogOut() {
  return useMutation({
    // allauth describes the session that is left, which is no longer authenticated.
    mutationFn: () => allauth("DELETE", "auth/session", undefined, [401]),
    // A new page load forgets everything that this user saw.
    onSuccess: () => location.assign(paths.login),
  });
}
