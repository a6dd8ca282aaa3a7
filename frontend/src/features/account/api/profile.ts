import { useMutation } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";

export function useUpdateProfile() {
  return useMutation({
    mutationFn: (body: Schemas["ProfileEdit"]) => unwrap(api.PATCH("/api/v1/me", { body })),
    meta: { inlineError: true, invalidates: ["session"] },
  });
}
