import { useMutation, useQuery } from "@tanstack/react-query";

import { api, unwrap } from "@/api/client";

export function useSamples() {
  return useQuery({ queryKey: ["samples"], queryFn: () => unwrap(api.GET("/api/v1/samples")), staleTime: Infinity });
}

export function useAddSample(project_id: string) {
  return useMutation({
    mutationFn: (sample: string) =>
      unwrap(
        api.POST("/api/v1/projects/{project_id}/datasets/sample", {
          params: { path: { project_id } },
          body: { sample },
        }),
      ),
    meta: { invalidates: ["datasets", "dataset"] },
  });
}
