import { useMutation } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";

export type Trip = Partial<Schemas["SsoIn"]>;

export function useStartSso() {
  return useMutation({
    mutationFn: (trip: Trip) =>
      unwrap(api.POST("/api/v1/sso/start", { body: { next: "/", connect: false, invitation: "", ...trip } })),
    onSuccess: ({ url }) => location.assign(url),
  });
}

export function useDisconnectSso() {
  return useMutation({
    mutationFn: () => unwrap(api.DELETE("/api/v1/me/sso")),
    meta: { invalidates: ["session", "teams", "projects", "project"] },
  });
}
