import { useMutation, useQuery } from "@tanstack/react-query";

import { api, type Schemas, unwrap } from "@/api/client";

export type Policy = Schemas["NotebookPolicyOut"];

export function usePolicy() {
  return useQuery({ queryKey: ["notebook-policy"], queryFn: () => unwrap(api.GET("/api/v1/notebook-policy")) });
}

export function useSetPolicy() {
  return useMutation({
    mutationFn: (body: Schemas["NotebookPolicyIn"]) => unwrap(api.PATCH("/api/v1/notebook-policy", { body })),
    meta: { inlineError: true, invalidates: ["notebook-policy", "notebooks"] },
  });
}
